//! Does the I/O that a flow asks for.

use std::io;
use std::time::Duration;

use aztoken_core::http::{Peer, Request};
use aztoken_core::source::SignIn;
use aztoken_core::{Answer, Fault, Need, Program, Signature, Step};

use super::lanes::Lane;
use crate::explain::Circumstances;
use crate::files::{self, Seen};
use crate::keys::KeyMaterial;
use crate::net::{self, Network};
use crate::plan::Plan;
use crate::program::Output;
use crate::secret::SecretBytes;
use crate::settings::Name;
use crate::{AssertionRequest, Error, ErrorKind, HttpResponse, Result, Source, clock};

/// A program is killed this long before its caller gives up, so that the caller hears why.
const KILL_MARGIN: Duration = Duration::from_millis(100);

/// For each host, and for each of files, signers and callbacks.
const MAX_THREADS: usize = 64;
/// IMDS serves five requests at a time, to a whole machine.
const MAX_MANAGED_IDENTITY_THREADS: usize = 5;
/// Each `az` is a Python interpreter.
const MAX_RUNS_OF_A_PROGRAM: usize = 8;

/// What a job remembers of its steps.
#[derive(Default)]
pub(super) struct Steps {
    pub(super) last: Circumstances,
    /// The credential's files, as they were last read.
    pub(super) files: Vec<Seen>,
    /// The key of the certificate that the flow was given.
    key: Option<KeyMaterial>,
}

/// An [`Answer`] that owns its bytes.
pub(super) enum Done {
    Reply(HttpResponse),
    Bytes(SecretBytes),
    Exit(Output),
    Fault(Fault),
}

impl Done {
    pub(super) fn answer(&self) -> Answer<'_> {
        match self {
            Self::Reply(response) => Answer::Reply(response.borrowed()),
            Self::Bytes(bytes) => Answer::Bytes(bytes),
            Self::Exit(Output { success, stdout, stderr }) => {
                Answer::Exit { success: *success, stdout, stderr }
            }
            Self::Fault(fault) => Answer::Fault(*fault),
        }
    }

    pub(super) fn len(&self) -> usize {
        match self {
            Self::Reply(response) => response.len(),
            Self::Bytes(bytes) => bytes.len(),
            Self::Exit(output) => output.stdout.len().max(output.stderr.len()),
            Self::Fault(_) => 0,
        }
    }
}

impl Lane {
    pub(super) fn files() -> Self {
        Self { name: "files".into(), width: MAX_THREADS }
    }

    pub(super) fn of(step: &Step<'_>) -> Self {
        let (name, width) = match step {
            Step::Http(request) => (
                format!("{}:{}", request.url.host().to_ascii_lowercase(), request.url.port()),
                match request.peer {
                    Peer::ManagedIdentity => MAX_MANAGED_IDENTITY_THREADS,
                    _ => MAX_THREADS,
                },
            ),
            Step::Run(program) => (
                format!("run {}", program.arguments().next().unwrap_or_default()),
                MAX_RUNS_OF_A_PROGRAM,
            ),
            Step::Sign(..) => ("signers".into(), MAX_THREADS),
            Step::Supply(Need::Assertion { .. }) | Step::Prompt(_) => {
                ("callbacks".into(), MAX_THREADS)
            }
            _ => return Self::files(),
        };
        Self { name, width }
    }
}

impl Steps {
    /// An `Err` ends the fetch. Whatever the flow can judge goes back to it as a fault.
    pub(super) fn perform(
        &mut self,
        step: Step<'_>,
        plan: &Plan,
        network: &Network,
        time_left: Duration,
    ) -> Result<Done> {
        self.last = Circumstances::default();
        let clean = |error| plan.redactor().clean_error(error);
        match step {
            Step::Http(request) => self.send(request, plan, network, time_left),
            Step::ReadFile(path) => {
                let content = self.read_credential(path);
                self.conclude(path, content.map(Done::Bytes), local_fault)
            }
            Step::ReadKeyFile(path) => {
                self.conclude(path, files::read_plain(path).map(Done::Bytes), local_fault)
            }
            Step::Run(program) => self.run(program, plan, time_left),
            Step::Supply(Need::Certificate) => self.load_certificate(plan),
            Step::Supply(Need::Assertion { audience, .. }) => {
                let callback = plan.callbacks().assertion.as_ref().ok_or_else(unsupported)?;
                let assertion =
                    callback(&AssertionRequest { audience, timeout: time_left }).map_err(clean)?;
                supplied(assertion.into_bytes())
            }
            Step::Prompt(prompt) => {
                plan.callbacks().prompt.as_ref().ok_or_else(unsupported)?(&prompt)
                    .map_err(clean)?;
                Ok(Done::Bytes(SecretBytes::default()))
            }
            Step::Sign(scheme, message) => self.sign(scheme, message, plan).and_then(supplied),
            _ => Err(unsupported()),
        }
    }

    fn send(
        &mut self,
        request: Request<'_>,
        plan: &Plan,
        network: &Network,
        time_left: Duration,
    ) -> Result<Done> {
        let timeout = match plan.source {
            Source::DeviceCode => time_left.min(clock::duration(SignIn::LONGEST_REQUEST_MILLIS)),
            _ => time_left,
        };
        let reply = network.send(request, &plan.egress, timeout);
        if let Ok(reply) = &reply {
            log::debug!("{} answered {}", request.url.authority(), reply.borrowed().status);
        }
        self.conclude(request.url.authority(), reply.map(Done::Reply), net::fault)
    }

    fn run(&mut self, program: Program<'_>, plan: &Plan, time_left: Duration) -> Result<Done> {
        let name = program.arguments().next().unwrap_or_default();
        log::debug!("running {name}");
        let timeout = time_left - KILL_MARGIN.min(time_left / 10);
        let output = plan.launcher().ok_or_else(unsupported)?.run(
            program.arguments(),
            program.variables(),
            timeout,
        );
        // Never stdout, which may hold a token.
        if let Ok(Output { success: false, stderr, .. }) = &output {
            self.last.cause = Some(String::from_utf8_lossy(stderr).into_owned())
                .filter(|it| !it.trim().is_empty());
        }
        self.conclude(name, output.map(Done::Exit), local_fault)
    }

    fn load_certificate(&mut self, plan: &Plan) -> Result<Done> {
        let path = plan.values.text(Name::CertificateFile);
        let content = match path {
            Some(path) => self.read_credential(path).map_err(|error| {
                Error::config(
                    format!("cannot read {path}: {error}"),
                    "check certificate_file, and that its volume is mounted",
                )
            })?,
            None => {
                plan.values.text(Name::Certificate).unwrap_or_default().as_bytes().to_vec().into()
            }
        };
        let password = plan.values.text(Name::CertificatePassword);
        let material = KeyMaterial::load(&content, password, plan.callbacks().signer.is_none())
            .map_err(|error| {
                Error::new(
                    error.kind(),
                    format!("{} ({})", error.message(), path.unwrap_or("certificate")),
                    error.hint(),
                )
            })?;
        self.last.target = path.unwrap_or_default().to_owned();
        Ok(Done::Bytes(self.key.insert(material).chain().to_vec().into()))
    }

    fn sign(&mut self, scheme: Signature, message: &[u8], plan: &Plan) -> Result<Vec<u8>> {
        match (&plan.callbacks().signer, self.key.take()) {
            (Some(signer), _) => {
                signer(scheme, message).map_err(|error| plan.redactor().clean_error(error))
            }
            (None, key) => key.ok_or_else(unsupported)?.sign(scheme, message),
        }
    }

    fn read_credential(&mut self, path: &str) -> io::Result<SecretBytes> {
        let content = files::read(path);
        self.files = vec![Seen::new(path, &content)];
        content
    }

    fn conclude(
        &mut self,
        target: &str,
        result: io::Result<Done>,
        fault: fn(&io::Error) -> Fault,
    ) -> Result<Done> {
        self.last.target = target.to_owned();
        result.or_else(|error| match error.downcast::<Error>() {
            Ok(error) => Err(error),
            Err(error) => {
                log::debug!("{target}: {:?}", fault(&error));
                self.last.cause = Some(error.to_string());
                Ok(Done::Fault(fault(&error)))
            }
        })
    }
}

/// A callback may give as much as a file may hold.
fn supplied(bytes: Vec<u8>) -> Result<Done> {
    let bytes = SecretBytes::new(bytes);
    if bytes.len() > files::MAX_FILE {
        let hint = "return the assertion or the signature alone";
        return Err(Error::new(ErrorKind::TooLarge, "the callback gave over 1 MiB", hint));
    }
    Ok(Done::Bytes(bytes))
}

fn unsupported() -> Error {
    Error::config("this source needs a step that this credential lacks", "use another source")
}

/// What a file's or a program's failure means to a flow.
fn local_fault(error: &io::Error) -> Fault {
    match error.kind() {
        io::ErrorKind::NotFound => Fault::NotFound,
        io::ErrorKind::FileTooLarge => Fault::TooLarge,
        io::ErrorKind::InvalidData => Fault::Malformed,
        io::ErrorKind::TimedOut => Fault::TimedOut,
        _ => Fault::Denied,
    }
}
