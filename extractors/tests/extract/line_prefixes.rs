//! Tests of the prefixes that services and monorepo tools put on each line.
