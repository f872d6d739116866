"""Online recognition from incrementally weighted covariances.

Chang Tang, Pichao Wang and Wanqing Li, "Online action recognition based on incremental learning of weighted
covariance descriptors". Sections and equations in this folder are that paper's.
"""
