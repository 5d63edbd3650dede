//! The report in Chromium, from a copied folder and without a network.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::BRIEFLY;
use crate::history::store_runs;
use crate::report::run_awkward_names;
use crate::shell::{Shell, has};

/// A WebDriver client for a `chromedriver` of the test's own.
struct Browser {
    driver: Child,
    address: String,
}

impl Browser {
    fn start() -> Self {
        let mut driver = Command::new("chromedriver")
            .arg("--port=0")
            .stdout(Stdio::piped())
            .spawn()
            .expect("no chromedriver");
        let mut lines = BufReader::new(driver.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let port = lines
            .find_map(|line| Some(line.split_once("successfully on port ")?.1.replace('.', "")))
            .unwrap();
        let mut browser = Self { driver, address: format!("http://127.0.0.1:{port}/session") };
        let flags = "--headless --no-first-run --disable-sync --disable-quic --disable-gpu --disable-dev-shm-usage --disable-component-update \
                     --disable-background-networking --window-size=1366,900";
        let mut flags: Vec<_> = flags.split(' ').chain(["--host-resolver-rules=MAP * ~NOTFOUND"]).collect();
        // Chromium refuses to start as root with its sandbox.
        #[cfg(unix)]
        // SAFETY: `geteuid` only returns a number.
        flags.extend((unsafe { libc::geteuid() } == 0).then_some("--no-sandbox"));
        let wanted = json!({"goog:chromeOptions": {"args": flags}, "goog:loggingPrefs": {"browser": "ALL"}});
        let opened = browser.post("", json!({"capabilities": {"alwaysMatch": wanted}}));
        browser.address += &format!("/{}", opened["sessionId"].as_str().unwrap());
        browser
    }

    fn request(&self, method: attohttpc::Method, path: &str) -> attohttpc::RequestBuilder {
        let direct = attohttpc::ProxySettings::builder().build();
        attohttpc::RequestBuilder::new(method, format!("{}{path}", self.address)).proxy_settings(direct)
    }

    fn post(&self, path: &str, body: Value) -> Value {
        let reply = self.request(attohttpc::Method::POST, path).text(body.to_string()).send().unwrap();
        let mut reply: Value = serde_json::from_reader(reply).unwrap();
        assert!(reply["value"]["error"].is_null(), "{body}: {reply}");
        reply["value"].take()
    }

    fn open(&self, url: &str) {
        self.post("/url", json!({"url": url}));
    }

    fn value(&self, expression: &str) -> Value {
        self.post("/execute/sync", json!({"script": format!("return {expression}"), "args": []}))
    }

    fn each(&self, selector: &str, property: &str) -> Vec<String> {
        serde_json::from_value(
            self.value(&format!("[...document.querySelectorAll('{selector}')].map(e => e.{property})")),
        )
        .unwrap()
    }

    fn click(&self, selector: &str) {
        let found = self.post("/element", json!({"using": "css selector", "value": selector}));
        let element = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.post(&format!("/element/{element}/click"), json!({}));
    }

    /// Opens every link of our pages under `root`, and returns the pages that it came to.
    fn follow_links(&self, root: &str) -> BTreeSet<String> {
        let start = format!("file://{root}/index.html");
        let (mut known, mut waiting, mut pages) =
            (BTreeSet::from([start.clone()]), vec![start], BTreeSet::new());
        while let Some(url) = waiting.pop() {
            let page = url.split('#').next().unwrap().strip_prefix("file://").unwrap();
            assert!(page.starts_with(root) && fs::exists(page).unwrap(), "{url}");
            if page.ends_with(".html") {
                self.open(&url);
                assert_eq!(
                    self.value("!location.hash || !!document.querySelector(':target')"),
                    true,
                    "{url}"
                );
                assert_eq!(self.value("document.scripts.length"), 0, "{url}");
                assert_eq!(
                    self.value("[...document.images].every(image => image.naturalWidth > 0)"),
                    true,
                    "{url}"
                );
                if pages.insert(page.to_owned()) && !page.contains("/criterion/") {
                    assert_eq!(
                        self.value("document.documentElement.scrollWidth <= innerWidth"),
                        true,
                        "{url}"
                    );
                    waiting
                        .extend(self.each("a", "href").into_iter().filter(|link| known.insert(link.clone())));
                }
            }
        }
        assert_eq!(self.post("/se/log", json!({"type": "browser"})), json!([]));
        pages
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.request(attohttpc::Method::DELETE, "").send();
        let _ = self.driver.kill();
        let _ = self.driver.wait();
    }
}

#[test]
#[ignore = "needs chromedriver"]
fn browser_follows_every_link() {
    let (shell, browser) = (Shell::new(), Browser::start());
    run_awkward_names(&shell, "--k 1 --threads 1 --kernels cpu-row-split,sprs-csr --rounds 6");
    shell.forgive_busy_cores("spmv-results");
    shell.run("report spmv-results", 0);
    fs::rename(shell.path("spmv-results"), shell.path("moved")).unwrap();
    let root = shell.path("moved").display().to_string();
    // The index, and for each matrix criterion's pages of the case and its two kernels.
    assert_eq!(browser.follow_links(&root).len(), 1 + 8 * 3);

    browser.open(&format!("file://{root}/index.html"));
    let long = "n".repeat(200);
    let names = ["<script>", "=1+1", "..", "report", &long, "a/twin.mtx", "b/twin.mtx", "#%&\"',|"];
    assert_eq!(browser.each(".winners .name", "textContent"), names);
    let colours = ["light", "dark"].map(|scheme| {
        let features = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
        browser.post("/goog/cdp/execute", json!({"cmd": "Emulation.setEmulatedMedia", "params": features}));
        browser.value("getComputedStyle(document.body).backgroundColor")
    });
    assert_ne!(colours[0], colours[1]);
    // On a phone, the speed-ups show without scrolling, and a kernel's name stays in view with it.
    let phone = json!({"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": false});
    browser.post("/goog/cdp/execute", json!({"cmd": "Emulation.setDeviceMetricsOverride", "params": phone}));
    let are_in_view = |selector: &str| {
        let edges = browser.each(selector, "getBoundingClientRect().right.toFixed()");
        !edges.is_empty() && edges.iter().all(|edge| (40..=390).contains(&edge.parse::<i32>().unwrap()))
    };
    assert!([".winners td.n b", ".kernels td.n b", ".answer .n"].into_iter().all(are_in_view));
    browser.value("document.querySelectorAll('.scroll').forEach(table => table.scrollLeft = 5000)");
    assert!(are_in_view(".kernels tbody th"));
    browser.post("/goog/cdp/execute", json!({"cmd": "Emulation.clearDeviceMetricsOverride", "params": {}}));
    browser.click(".winners .name a");
    assert_eq!(browser.each(":target", "textContent"), ["<script>"]);
    browser.click(".kernels a");
    has(browser.value("document.title").as_str().unwrap(), &["_script_", "Criterion"]);

    shell.run(&format!("bench wheel:3 wheel:4 wheel:5 wheel:6 wheel:7 {BRIEFLY}"), 0);
    shell.run("report moved spmv-results --out merged", 0);
    fs::remove_dir_all(root).unwrap();
    assert_eq!(browser.follow_links(shell.path("merged").to_str().unwrap()).len(), 1 + 13 + 8 * 3);
}

#[test]
#[ignore = "needs chromedriver"]
fn browser_follows_the_links_of_a_comparison_and_a_history() {
    let (shell, browser) = (Shell::new(), Browser::start());
    store_runs(&shell, 3);
    shell.run("compare run0 run2 --out both", 3);
    shell.run("history kept --add run0 --add run1 --add run2", 0);
    for (folder, pages) in [("both", 1), ("kept", 2)] {
        assert_eq!(browser.follow_links(shell.path(folder).to_str().unwrap()).len(), pages);
    }
}
