//! One request over HTTP or HTTPS, and what its failure or its reply says about trying again.

use std::sync::{LazyLock, mpsc};
use std::time::{Duration, SystemTime};
use std::{io, thread};

use anyhow::anyhow;
use attohttpc::header::{DATE, HeaderName, RETRY_AFTER};
use attohttpc::{ErrorKind, Method, RequestBuilder, Response};
use rustls::RootCertStore;
use rustls::pki_types::CertificateDer;

use super::archive;
use super::download::Failure;

const OTHER_ROOTS: &str = "SSL_CERT_FILE can name a file of the authorities to trust";

/// The system's, or those of `SSL_CERT_FILE` and `SSL_CERT_DIR`. With ring, attohttpc loads none itself.
static ROOTS: LazyLock<Vec<CertificateDer<'static>>> = LazyLock::new(|| {
    let mut roots: Vec<CertificateDer<'static>> = rustls_native_certs::load_native_certs().certs;
    // One that is malformed would fail every request.
    roots.retain(|root| RootCertStore::empty().add(root.clone()).is_ok());
    roots
});

pub(super) fn get(url: String, timeout: Duration) -> Result<Response, Failure> {
    let request: RequestBuilder = RequestBuilder::try_new(Method::GET, url)
        .map_err(|error| Failure::Lasting(anyhow!("--mirror is not an address: {error}")))?;
    let request: RequestBuilder = ROOTS.iter().cloned().fold(request, RequestBuilder::add_root_certificate);
    // On a thread that can be left behind, because attohttpc waits without end for a silent server's handshake.
    let (sender, reply) = mpsc::channel::<attohttpc::Result<Response>>();
    thread::spawn(move || sender.send(request.connect_timeout(timeout).read_timeout(timeout).send()).is_ok());
    let too_late = |_| Err(io::Error::from(io::ErrorKind::TimedOut).into());
    reply.recv_timeout(2 * timeout).unwrap_or_else(too_late).map_err(|error| failure(&error))
}

fn failure(error: &attohttpc::Error) -> Failure {
    match error.kind() {
        ErrorKind::ServerCertVerifier(_) => Failure::Lasting(anyhow!(
            "no root certificate was found to check the mirror's with; {OTHER_ROOTS}"
        )),
        ErrorKind::Io(error) => match error.get_ref().and_then(|cause| cause.downcast_ref()) {
            Some(rustls::Error::InvalidCertificate(why)) => {
                Failure::Lasting(anyhow!("the mirror's certificate is not trusted ({why}); {OTHER_ROOTS}"))
            }
            _ => Failure::Passing(anyhow!("no reply from the mirror: {}", archive::cause(error))),
        },
        _ => Failure::Passing(anyhow!("no reply from the mirror: {error}")),
    }
}

/// The wait that `Retry-After` asks for. A date is read by the server's own clock.
pub(super) fn wait_asked_in(response: &Response) -> Option<Duration> {
    let header = |name: HeaderName| Some(response.headers().get(name)?.to_str().ok()?.trim());
    let date = |name: HeaderName| httpdate::parse_http_date(header(name)?).ok();
    let text: &str = header(RETRY_AFTER)?;
    if !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()) {
        return Some(Duration::from_secs(text.parse().unwrap_or(u32::MAX).into()));
    }
    date(RETRY_AFTER)?.duration_since(date(DATE).unwrap_or_else(SystemTime::now)).ok()
}
