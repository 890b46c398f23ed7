"""CP-SAT: the model, the driver around its callback, and the searches made of them."""
