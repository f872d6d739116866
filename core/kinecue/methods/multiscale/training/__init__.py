"""What only training needs. `fit` joins the parts."""
