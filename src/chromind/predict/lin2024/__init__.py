"""The SVM grid and the procedure of Lin et al. (2024)."""
