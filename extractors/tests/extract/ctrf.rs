//! Tests of CTRF reports.
