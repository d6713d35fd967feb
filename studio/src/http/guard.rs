//! Keeps out other programs' users, and other sites in the user's own browser.

use subtle::ConstantTimeEq;

pub struct Guard {
    port: u16,
    token: String,
}

impl Guard {
    pub fn new(port: u16) -> Result<Self, getrandom::Error> {
        let mut secret = [0; 16];
        getrandom::fill(&mut secret)?;
        Ok(Self { port, token: format!("{:032x}", u128::from_le_bytes(secret)) })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.token)
    }

    pub fn token(&self) -> &str {
        &self.token
    }

    /// Gives the path that is asked for, or why the request is refused.
    ///
    /// The token is in the query, or is the path's first part, which modules that import one another keep. A cookie
    /// would be sent to every other port too.
    pub fn admit<'a>(
        &self,
        target: &'a str,
        hosts: &[&str],
        origins: &[&str],
    ) -> Result<&'a str, &'static str> {
        // Another name for this address is a site that has pointed itself here.
        let is_own = |host: &str| {
            ["127.0.0.1", "localhost"].iter().any(|name| host == format!("{name}:{}", self.port))
        };
        let host = match hosts {
            [host] if is_own(host) => host,
            _ => return Err("the Host header is not this studio's"),
        };
        if origins.iter().any(|origin| origin.strip_prefix("http://") != Some(host)) {
            return Err("the request comes from another site");
        }
        let is_token = |text: &str| bool::from(text.as_bytes().ct_eq(self.token.as_bytes()));
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let path = path.trim_start_matches('/');
        match path.split_once('/') {
            Some((first, rest)) if is_token(first) => Ok(rest),
            _ if query.split('&').filter_map(|pair| pair.strip_prefix("token=")).any(is_token) => Ok(path),
            _ => Err("the token is missing or wrong; open the address that `cuewire studio` printed"),
        }
    }
}
