<?php

namespace Shop;

use PHPUnit\Framework\TestCase;

class CartTest extends TestCase
{
    public function testAdds(): void { $this->assertTrue(true); }

    public function testTotals(): void { $this->assertSame(3, 1 + 1); }

    public function testChecksOut(): void
    {
        if (getenv('CRASH')) {
            exit(1);
        }
        throw new \RuntimeException('no payment');
    }

    public function testDiscounts(): void { $this->markTestSkipped('no coupons'); }

    public function testShips(): void { $this->markTestIncomplete('no carrier'); }

    public function testAssertsNothing(): void {}

    /** @dataProvider amounts */
    public function testRounds(int $amount): void { $this->assertSame(1, $amount); }

    public static function amounts(): array { return [[1], [2], 'large (ten)' => [10]]; }
}
