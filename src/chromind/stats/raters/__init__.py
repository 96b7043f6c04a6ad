"""How well raters agree: reliability, shared taste and each rater's quality."""
