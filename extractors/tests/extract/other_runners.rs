//! Tests of Vitest, TAP, PHPUnit, sbt, XCTest, Karma and JUnit on the console.
