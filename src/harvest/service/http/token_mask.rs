//! Masks the access token in downloads, so that it stays out of the store even if a job printed it
//! in its log.

use std::io::{self, Read};

use memchr::memmem::Finder;

use crate::harvest::service::token::Token;

/// The shortest token to mask. A shorter one would also match ordinary words.
const MIN_SECRET_BYTES: usize = 8;
const CHUNK_BYTES: u64 = 64 << 10;

/// Replaces the access token with asterisks in a stream of bytes.
#[derive(Clone, Default)]
pub struct TokenMask(Option<Finder<'static>>);

impl TokenMask {
    pub(super) fn new(token: Option<&Token>) -> Self {
        let token = token.filter(|token| token.secret.len() >= MIN_SECRET_BYTES);
        Self(token.map(|token| Finder::new(&token.secret).into_owned()))
    }

    /// Wraps `input` in a reader that replaces each byte of the token with `*`.
    pub fn wrap<'a>(&'a self, input: impl Read + 'a) -> Box<dyn Read + 'a> {
        let Some(secret) = &self.0 else { return Box::new(input) };
        Box::new(MaskingReader { input, secret, buffer: Vec::new(), returned: 0, safe: 0 })
    }
}

struct MaskingReader<'a, R> {
    input: R,
    secret: &'a Finder<'static>,
    buffer: Vec<u8>,
    /// How many bytes of the buffer have been returned to the caller.
    returned: usize,
    /// How many bytes of the buffer may be returned to the caller. The rest could be the start of
    /// the access token, and are held back.
    safe: usize,
}

impl<R: Read> Read for MaskingReader<'_, R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let length = self.secret.needle().len();
        while self.returned == self.safe {
            self.buffer.drain(..self.returned);
            (self.returned, self.safe) = (0, 0);
            if self.input.by_ref().take(CHUNK_BYTES).read_to_end(&mut self.buffer)? == 0 {
                self.safe = self.buffer.len();
                break;
            }
            for start in self.secret.find_iter(&self.buffer).collect::<Vec<_>>() {
                self.buffer[start..start + length].fill(b'*');
            }
            self.safe = self.buffer.len().saturating_sub(length - 1);
        }
        let returned = (&self.buffer[self.returned..self.safe]).read(out)?;
        self.returned += returned;
        Ok(returned)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_token_is_masked_wherever_the_chunks_fall() {
        let mask =
            TokenMask::new(Some(&Token { source: "", user: None, secret: "swordfish".into() }));
        let chunk = CHUNK_BYTES as usize;
        for before in (0..3).chain(chunk - 12..chunk + 2) {
            let text = format!("{}swordfish swordfis", ".".repeat(before));
            let masked = io::read_to_string(mask.wrap(text.as_bytes())).unwrap();
            assert!(masked == text.replace("swordfish", "*********"), "{before}");
        }
    }
}
