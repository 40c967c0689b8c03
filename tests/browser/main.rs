//! The report in a real browser: `chromium` on the PATH, or the program that `CHROMIUM` names.

#[allow(dead_code, reason = "it is shared with the other targets")]
#[path = "../cli/sandbox.rs"]
mod sandbox;

use std::env;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox};

/// Runs `simjoin` with `--report`, opens the page, and returns what the function `body` does there.
fn in_report(sandbox: &Sandbox, call: &str, body: &str) -> Value {
    sandbox
        .simjoin(&format!("{call} --report report.html"))
        .succeeds();
    let probe = include_str!("probe.js").replace("/* body */", body);
    let page = sandbox.read("report.html");
    sandbox.write(
        "probed.html",
        page.replacen("<head>", &format!("<head><script>{probe}</script>"), 1),
    );

    let mut browser = sandbox.command(&env::var("CHROMIUM").unwrap_or("chromium".into()));
    browser.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
    ]);
    browser.args([
        "--disable-background-networking",
        "--disable-component-update",
    ]);
    browser.args([
        "--user-data-dir=profile",
        "--window-size=1200,900",
        "--dump-dom",
        "probed.html",
    ]);
    // SAFETY: `geteuid` takes nothing. Chromium does not start as root with its sandbox.
    browser.args((unsafe { libc::geteuid() } == 0).then_some("--no-sandbox"));
    let dom = browser.env_remove("TMPDIR").succeeds();

    let (_, rest) = dom.split_once("data-outcome=\"").expect("the probe ran");
    let outcome = STANDARD.decode(rest.split_once('"').unwrap().0).unwrap();
    let outcome: Value = serde_json::from_slice(&outcome).unwrap();
    assert_eq!(outcome["faults"], json!([]));
    outcome["value"].clone()
}

#[test]
fn the_slider_says_what_a_run_at_its_threshold_finds() {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", include_str!("../../examples/companies.csv"));
    let call = "cosine in.csv --text name --id id --names";
    let pairs = |threshold| {
        sandbox
            .simjoin(&format!("{call} -t {threshold}"))
            .succeeds()
            .lines()
            .count()
    };
    let seen = in_report(
        &sandbox,
        &format!("{call} -t 0.3"),
        "const slider = document.querySelector('#slider');
        slider.value = 5;
        slider.dispatchEvent(new Event('input'));
        const dropped = texts('#samples .dropped .score').map(Number);
        const funnel = texts('#funnel .bar + span');
        return [texts('#flag, #kept'), dropped.length > 0 && dropped.every((score) => score < 0.9),
            texts('#groups h3')[0], [funnel[0], funnel.at(-1)], all('#load .bar').length > 0];",
    );
    let kept = format!("keeps {} of {} pairs", pairs(0.9), pairs(0.3));
    // The steps between these two depend on the kernel that the planner picks.
    let funnel = [30 * 29 / 2, pairs(0.3)].map(|count| count.to_string());
    assert_eq!(
        seen,
        json!([["-t 0.9", kept], true, "4 records", funnel, true])
    );
}

#[test]
fn markup_in_texts_ids_and_file_names_stays_text() {
    let sandbox = Sandbox::new();
    let text = "</script><!-- <img src=x onerror=fail()> &amp; /* data */ $& 名前\u{2028}";
    let record = json!({"id": "<b>1</b>", "text": text});
    sandbox.write("<b>.jsonl", format!("{record}\n{record}\n"));
    let body = "return [texts('h1'), texts('#samples .text')[0], texts('#samples .id')[0], all('b, img').length];";
    let seen = in_report(&sandbox, "cosine <b>.jsonl --id id -t 0.9", body);
    assert_eq!(seen, json!([["<b>.jsonl"], text, "<b>1</b>", 0]));
}

#[test]
fn long_texts_show_where_they_differ() {
    let sandbox = Sandbox::new();
    let words =
        |range: std::ops::Range<u32>| range.map(|word| format!("w{word} ")).collect::<String>();
    let text = |middle| format!("{}{middle} {}\n", words(0..900), words(900..1000));
    sandbox.write("in.txt", text("<b>old") + &text("brand new"));
    let seen = in_report(
        &sandbox,
        "jaccard in.txt -t 0.9",
        "return texts('#samples mark');",
    );
    assert_eq!(seen, json!(["b>old", "brand new"]));
}

#[test]
fn unclear_links_stand_above_their_rivals() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "id,name\nk,Kettle\nl,Desk lamp\n");
    sandbox.write("b.csv", "id,name\n1,Kettles\n2,Desk lamp\n3,DESK LAMP\n");
    let body = "return [texts('#weakest .id'), texts('#unclear .id'), texts('#outcome')];";
    let seen = in_report(&sandbox, "cosine a.csv --with b.csv --id id --link", body);
    assert_eq!(
        seen,
        json!([["k", "1"], ["l", "2", "l", "3"], ["1 of 2 linked"]])
    );
}

#[test]
fn both_histograms_of_a_pair_are_drawn() {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", "a,1,0,0,0\nb,0,1,0,0\n");
    let body = "return all('#samples svg').map((drawing) => {
        const { x, y, width, height } = drawing.querySelector('path:last-child').getBBox();
        return [x, y, width, height].join(' ');
    });";
    let seen = in_report(&sandbox, "emd in.csv --grid 2x2 -t 1", body);
    assert_eq!(seen, json!(["0 0 0.5 0.5", "0.5 0 0.5 0.5"]));

    let body = "return all('#samples path').map((bars) =>
        [0.1, 0.4].map((x) => bars.isPointInFill(new DOMPoint(x, 0.5))));";
    let seen = in_report(&sandbox, "emd in.csv --grid 4 -t 1", body);
    assert_eq!(seen, json!([[true, false], [false, true]]));
}

#[test]
fn a_pairs_curves_share_an_axis_that_outliers_do_not_stretch() {
    let sandbox = Sandbox::new();
    let rows = (0..=40).map(|at| format!("a,{at}\n<b>,{}\n", at + 10));
    sandbox.write(
        "in.csv",
        format!("id,<i>\n{}a,1e6\n", rows.collect::<String>()),
    );
    let body = "const [plot] = all('#samples svg');
        const middle = ({ points }) => [...points].find(({ y }) => y < 39).x / plot.viewBox.baseVal.width;
        return [all('#samples svg').length, texts('#samples .legend bdi'), texts('#samples text'),
            all('#samples polyline').map((curve) => middle(curve).toFixed(1))];";
    for bins in ["", "--resolution 256"] {
        let seen = in_report(
            &sandbox,
            &format!("emd in.csv --id id --value <i> -t 1e5 {bins}"),
            body,
        );
        let labels = ["0", "10", "20", "30", "40", "50", "<i>"];
        assert_eq!(seen, json!([1, ["a", "<b>"], labels, ["0.4", "0.6"]]));
    }
}

#[test]
fn a_report_of_no_pairs_says_so() {
    let sandbox = Sandbox::new();
    sandbox.write("in.svm", "0 1:1\n0 2:1\n");
    let body = "return all('#no-pairs, #picker').map((part) => part.offsetHeight > 0);";
    assert_eq!(
        in_report(&sandbox, "cosine in.svm -t 0.5", body),
        json!([true, false])
    );
}

#[cfg(feature = "photos")]
#[test]
fn photos_show_as_thumbnails() {
    let sandbox = Sandbox::new();
    let photos = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/photos");
    std::os::unix::fs::symlink(photos, sandbox.path("photos")).unwrap();
    let body = "return ['#samples', '#groups'].map((part) => all(`${part} .record`).length > 1
        && all(`${part} .record`).every((record) => record.querySelector('img').naturalWidth > 0));";
    assert_eq!(
        in_report(&sandbox, "emd photos -t 5", body),
        json!([true, true])
    );
}

#[cfg(feature = "photos")]
#[test]
fn photos_say_which_is_kept_and_which_pairs_are_rejected() {
    let sandbox = Sandbox::new();
    let photos = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/photos");
    std::os::unix::fs::symlink(photos, sandbox.path("photos")).unwrap();
    let body = "const kept = all('#groups .record:has(.kept)');
        return [
            kept.map((record) => record.querySelector('.id').textContent).sort(),
            all('#groups .record').every((record) => /\\d × \\d+ pixels, [\\d,]+ bytes/.test(record.textContent)),
            all('.pair').every((pair) => pair.textContent.includes('mirrored') === pair.textContent.includes('Rejected')),
            all('.pair.rejected').length,
        ];";
    for answer in ["--unique", "", "--top 4"] {
        assert_eq!(
            in_report(&sandbox, &format!("emd photos -t 5 {answer}"), body),
            json!([["photos/meadow.jpg", "photos/sunset.jpg"], true, true, 2])
        );
    }
}
