//! The emulator as a program, as the other languages' runners use it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::text;

pub(crate) struct Emulator {
    child: Child,
    /// Its start-up line.
    pub(crate) fields: Value,
}

impl Emulator {
    pub(crate) fn start(program: &str) -> Self {
        let mut command = Command::new(program);
        command.arg("--exit-on-stdin-close").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let line = BufReader::new(child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        Self { child, fields: serde_json::from_str(&line).unwrap() }
    }

    pub(crate) fn script(&self, commands: &Value) {
        if !commands.is_null() {
            self.post("batch", commands);
        }
    }

    pub(crate) fn post(&self, operation: &str, body: &Value) -> Value {
        let address = text(&self.fields["http_url"]).trim_start_matches("http://");
        let (mut stream, body) = (TcpStream::connect(address).unwrap(), body.to_string());
        let request = format!(
            "POST /_emulator/{operation} HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\n\
             Content-Length: {}\r\n\r\n{body}",
            body.len()
        );
        stream.write_all(request.as_bytes()).unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        assert!(reply.starts_with("HTTP/1.1 200"), "{reply}");
        serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1).unwrap()
    }
}

impl Drop for Emulator {
    /// Waiting closes its stdin.
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}
