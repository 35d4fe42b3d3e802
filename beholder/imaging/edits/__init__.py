"""The Uglifier's edits. `steps`, `recipe` and `builtin` need neither NumPy nor OpenCV; `render` makes the pixels."""
