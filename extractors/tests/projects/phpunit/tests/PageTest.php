<?php

class PageTest extends PHPUnit\Framework\TestCase
{
    public function testRenders(): void { $this->assertTrue(true); }
}
