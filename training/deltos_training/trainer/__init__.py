"""The training loop, optimizers, data loading and shared layers."""
