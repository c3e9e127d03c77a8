from tests.training.conftest import stock_on_a_cpu

__all__ = ["stock_on_a_cpu"]
