import pytest
from tests.support import CLASSES

from kinecue.skeleton import JOINTS
from kinecue.synthetic import Person
from kinecue.training import training_set


@pytest.fixture(scope="session")
def taught():
    return training_set([Person(seed).perform(CLASSES * 2) for seed in range(3)], JOINTS)


@pytest.fixture(scope="session")
def unseen():
    """Examples of the same classes by other people."""
    return training_set([Person(seed).perform(CLASSES) for seed in (20, 21)], JOINTS).examples
