//! Tests of Allure's results and reports.
