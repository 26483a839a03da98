//! Tests of why each test failed, as read from logs.
