from qrcd_eval.quotes.finding import Quote, find_quotes

__all__ = ["Quote", "find_quotes"]
