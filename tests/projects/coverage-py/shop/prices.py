RATE = 20


def total(prices):
    if not prices:
        return 0
    return sum(prices)


def discounted(price, coupon):
    if coupon == "HALF":
        return price // 2
    return price


def taxed(price):
    return price + price * RATE // 100
