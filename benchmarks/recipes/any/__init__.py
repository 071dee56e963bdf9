"""The recipe of the model `any`. `python -m benchmarks.recipes.any.build` runs it."""
