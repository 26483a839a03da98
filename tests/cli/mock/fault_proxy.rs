//! A TCP proxy in front of a mock server. wiremock always responds in full, so this breaks or
//! stalls the responses that are marked with an `x-fault` header.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::thread;

/// Starts a proxy for `server`, and returns the proxy's URL.
pub fn start(server: SocketAddr) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            thread::spawn(move || relay(&client, server));
        }
    });
    url
}

fn relay(mut client: &TcpStream, server: SocketAddr) -> io::Result<()> {
    let server = TcpStream::connect(server)?;
    client.set_nodelay(true)?;
    let mut requests = client.try_clone()?;
    let mut upstream = server.try_clone()?;
    let forwarding = thread::spawn(move || {
        let _ = io::copy(&mut requests, &mut upstream);
        upstream.shutdown(Shutdown::Both)
    });
    let mut replies = BufReader::new(server);
    loop {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if replies.read_line(&mut head)? == 0 {
                return client.shutdown(Shutdown::Both);
            }
        }
        let header = |name: &str| head.lines().find_map(|line| line.strip_prefix(name));
        let mut body =
            vec![0; header("content-length: ").map_or(0, |length| length.parse().unwrap())];
        replies.read_exact(&mut body)?;
        let fault = header("x-fault: ");
        let sent = if fault.is_some() { body.len() / 2 } else { body.len() };
        client.write_all(&[head.as_bytes(), &body[..sent]].concat())?;
        match fault {
            Some("cut") => return client.shutdown(Shutdown::Both),
            Some(_) => return forwarding.join().unwrap(),
            None => {}
        }
    }
}
