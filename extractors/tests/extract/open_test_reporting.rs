//! Tests of Open Test Reporting XML.
