"""A small program, with and without a bug."""

CORRECT = '''def total(prices, shipping):
    """What the order costs."""
    result = shipping
    for price in prices:
        result += price
    return result
'''
BUGGY = CORRECT.replace("+=", "-=")
FAULTY_LINE = 5
TESTS = "assert total([], 4) == 4\nassert total([1, 2], 4) == 7\nassert total([5], 0) == 5\n"
RIGHT = "1. `result -= price`: It subtracts. It should be `result += price`."
WRONG = "1. `return result`: It should be rounded."
