/// ```
/// assert_eq!(shop_cart::total(1, 2), 3);
/// ```
///
/// ```
/// assert_eq!(shop_cart::total(2, 2), 3);
/// ```
///
/// ```ignore
/// not yet
/// ```
///
/// ```no_run
/// shop_cart::total(0, 0);
/// ```
///
/// ```compile_fail
/// shop_cart::total();
/// ```
pub fn total(a: u32, b: u32) -> u32 {
    a + b
}

#[cfg(test)]
mod tests {
    #[test]
    fn adds() {
        std::thread::sleep(std::time::Duration::from_millis(150));
    }

    #[test]
    fn totals() {
        println!("adding up");
        assert_eq!(super::total(2, 2), 3);
    }

    #[test]
    fn removes() -> Result<(), &'static str> {
        Err("empty cart")
    }

    #[test]
    #[ignore = "not yet"]
    fn merges() {}

    #[test]
    #[should_panic(expected = "too many")]
    fn overflows() {
        panic!("too many");
    }

    #[test]
    #[should_panic]
    fn underflows() {}

    mod coupon {
        #[test]
        fn prints_a_line() {
            println!("a whole line");
        }

        #[test]
        fn prints_no_line_feed() {
            print!("no line feed");
        }
    }
}
