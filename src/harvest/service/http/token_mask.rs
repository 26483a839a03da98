//! Keeps the token out of the store when a reply holds it, as the log of a job that printed it does.

use std::io::{self, Read};

use memchr::memmem::Finder;

use super::Token;

/// Anything shorter would also match ordinary words.
const SHORTEST_SECRET: usize = 8;
const CHUNK_BYTES: u64 = 64 << 10;

#[derive(Clone, Default)]
pub(in crate::harvest) struct Mask(Option<Finder<'static>>);

impl Mask {
    pub(super) fn new(token: Option<&Token>) -> Self {
        let secret =
            token.map(|token| &token.secret).filter(|secret| secret.len() >= SHORTEST_SECRET);
        Self(secret.map(|secret| Finder::new(secret).into_owned()))
    }

    /// The input, with a star for each byte of the token.
    pub(in crate::harvest) fn over<'a>(&'a self, input: impl Read + 'a) -> Box<dyn Read + 'a> {
        match &self.0 {
            Some(secret) => {
                Box::new(Masked { input, secret, buffer: Vec::new(), given: 0, safe: 0 })
            }
            None => Box::new(input),
        }
    }
}

struct Masked<'a, R> {
    input: R,
    secret: &'a Finder<'static>,
    buffer: Vec<u8>,
    given: usize,
    /// What lies beyond this in the buffer may be the start of the token.
    safe: usize,
}

impl<R: Read> Read for Masked<'_, R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let length = self.secret.needle().len();
        while self.given == self.safe {
            self.buffer.drain(..self.given);
            (self.given, self.safe) = (0, 0);
            if self.input.by_ref().take(CHUNK_BYTES).read_to_end(&mut self.buffer)? == 0 {
                self.safe = self.buffer.len();
                break;
            }
            for start in self.secret.find_iter(&self.buffer).collect::<Vec<_>>() {
                self.buffer[start..start + length].fill(b'*');
            }
            self.safe = self.buffer.len().saturating_sub(length - 1);
        }
        let given = (&self.buffer[self.given..self.safe]).read(out)?;
        self.given += given;
        Ok(given)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_token_is_masked_wherever_the_chunks_fall() {
        let mask = Mask::new(Some(&Token { source: "", user: None, secret: "swordfish".into() }));
        let chunk = CHUNK_BYTES as usize;
        for before in (0..3).chain(chunk - 12..chunk + 2) {
            let text = format!("{}swordfish swordfis", ".".repeat(before));
            let masked = io::read_to_string(mask.over(text.as_bytes())).unwrap();
            assert!(masked == text.replace("swordfish", "*********"), "{before}");
        }
    }
}
