"""Classes of similar pictures, and matched sets of them."""
