//! Downloads tiles. Each is kept in a folder as it arrives, so a download that has failed goes on where it stopped.

use std::path::PathBuf;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use hiz_terrain::{ElevationTile, Error, Result};
use ureq::http::{Response, Uri};

use super::{MAX_TILE_BYTES, decode, filled};
use crate::desktop::output::{tell, write_whole};

/// A tile is asked for so many times. The pause between doubles each time, as Amazon S3's guide advises.
const ATTEMPTS: u32 = 6;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
/// A server that asks for a longer pause than this is not waited for.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const MAX_REDIRECTS: usize = 5;

enum Failure {
    /// It may pass, perhaps after the pause that the server has asked for.
    Passing(String, Option<Duration>),
    Lasting(String),
}

pub struct TileServer {
    /// The server's name in messages. It has no path or query, since those may hold a key.
    pub name: String,
    pattern: String,
    agent: ureq::Agent,
    folder: PathBuf,
    has_failed: AtomicBool,
    retried: Once,
}

fn header<'a>(response: &'a Response<ureq::Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

impl TileServer {
    pub fn new(pattern: &str, folder: PathBuf) -> Result<Self> {
        let has_numbers = pattern.contains("{z}") && pattern.contains("{x}") && pattern.contains("y}");
        let address = filled(pattern, 0, 0, 0);
        let is_web = |uri: &Uri| matches!(uri.scheme_str(), Some("http" | "https")) && !address.contains('{');
        let uri = address.parse().ok().filter(|uri| has_numbers && is_web(uri)).ok_or_else(|| {
            Error::Invalid(
                "--tiles is an address as https://host/{z}/{x}/{y}.png is, a folder or a PMTiles file".into(),
            )
        })?;
        let host = uri.host().unwrap_or_default();
        let is_here = host == "localhost"
            || host.trim_matches(['[', ']']).parse().is_ok_and(|it: std::net::IpAddr| it.is_loopback());
        // It fails only if that has been done before.
        #[allow(deprecated, reason = "ring lacks post-quantum ciphers, but builds minutes sooner than aws-lc")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let config = ureq::Agent::config_builder()
            .user_agent(concat!("hiz-terrain/", env!("CARGO_PKG_VERSION")))
            .proxy(ureq::Proxy::try_from_env().filter(|_| !is_here))
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_connect(Some(Duration::from_secs(10)))
            .timeout_recv_response(Some(Duration::from_secs(20)))
            .timeout_global(Some(Duration::from_secs(60)));
        let name = uri.port().map_or(host.into(), |port| format!("{host}:{port}"));
        Ok(Self {
            name,
            pattern: pattern.into(),
            agent: config.build().into(),
            folder,
            has_failed: false.into(),
            retried: Once::new(),
        })
    }

    pub fn tile(&self, zoom: u8, x: u32, y: u32) -> Result<Option<ElevationTile>> {
        let path = self.folder.join(format!("{zoom}-{x}-{y}"));
        if let Some(tile) = std::fs::read(&path).ok().and_then(|bytes| decode(&bytes).ok()) {
            return Ok(Some(tile));
        }
        let mut attempt = 0;
        let cause = loop {
            let decoded =
                |bytes: Vec<u8>| decode(&bytes).map(|tile| (tile, bytes)).map_err(|it| Failure::Passing(it, None));
            attempt += 1;
            match self.ask(filled(&self.pattern, zoom, x, y)).and_then(|bytes| bytes.map(decoded).transpose()) {
                Ok(None) => return Ok(None),
                Ok(Some((tile, bytes))) => return write_whole(&path, |out| out.write_all(&bytes)).map(|()| Some(tile)),
                Err(Failure::Passing(cause, asked)) if attempt < ATTEMPTS && !self.has_failed.load(Relaxed) => {
                    self.retried.call_once(|| tell(format_args!("note: trying {} again: {cause}", self.name)));
                    // Each tile waits a little longer or shorter, so that they do not all come back at once.
                    let pause =
                        FIRST_PAUSE.mul_f64(f64::from(1 << (attempt - 1)) * (0.75 + f64::from((x + 3 * y) % 8) / 16.0));
                    std::thread::sleep(pause.max(asked.unwrap_or_default()));
                }
                Err(Failure::Passing(cause, _) | Failure::Lasting(cause)) => break cause,
            }
        };
        self.has_failed.store(true, Relaxed);
        let name = &self.name;
        Err(Error::Source(format!(
            "cannot get tile {zoom}/{x}/{y} from {name}: {cause}; the same command goes on from here"
        )))
    }

    /// Follows redirects only within the server, so that no other address is asked.
    fn ask(&self, mut address: String) -> Result<Option<Vec<u8>>, Failure> {
        let origin = Vec::from_iter(address.split('/').take(3)).join("/");
        let broken = |error: ureq::Error| match error {
            ureq::Error::BodyExceedsLimit(_) => Failure::Lasting(format!("it is over {} MiB", MAX_TILE_BYTES >> 20)),
            ureq::Error::BadUri(_) => Failure::Lasting("its address is not valid".into()),
            other => Failure::Passing(other.to_string(), None),
        };
        for _ in 0..=MAX_REDIRECTS {
            let mut response = self.agent.get(&address).call().map_err(broken)?;
            let answer = format!("the answer is {}", response.status());
            match response.status().as_u16() {
                200 => {
                    return response
                        .body_mut()
                        .with_config()
                        .limit(MAX_TILE_BYTES)
                        .read_to_vec()
                        .map(Some)
                        .map_err(broken);
                }
                204 | 404 | 410 => return Ok(None),
                301 | 302 | 303 | 307 | 308 => match header(&response, "location").unwrap_or_default() {
                    path if path.starts_with('/') && !path.starts_with("//") => address = format!("{origin}{path}"),
                    whole if whole.starts_with(&format!("{origin}/")) => address = whole.into(),
                    _ => {
                        return Err(Failure::Lasting(
                            "it redirects to another address, which only --tiles may name".into(),
                        ));
                    }
                },
                408 | 429 | 500..=599 => {
                    let pause =
                        header(&response, "retry-after").and_then(|it| it.parse().ok()).map(Duration::from_secs);
                    return Err(match pause.filter(|&pause| pause > LONGEST_PAUSE) {
                        Some(pause) => Failure::Lasting(format!("{answer}, and asks to wait {} s", pause.as_secs())),
                        None => Failure::Passing(answer, pause),
                    });
                }
                _ => return Err(Failure::Lasting(answer)),
            }
        }
        Err(Failure::Lasting("its redirects go round in a circle".into()))
    }

    /// Removes the tiles, which the bake has made needless.
    pub fn finish(self) {
        std::fs::remove_dir_all(&self.folder).ok();
    }
}
