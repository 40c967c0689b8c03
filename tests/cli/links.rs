//! `--link` and `--within` on tables of texts. `modes` has the naive twins of links.

use itertools::Itertools;

use crate::fake_hadoop::with_hadoop;
use crate::sandbox::{Run, Sandbox, counter};

fn with_tables() -> Sandbox {
    let sandbox = with_hadoop();
    let ours = "id,Model,stock,name\na,KX-1250,3,Kettle\nb,KX-1255,9,Kettle\nc,,1,Desk lamp\nd,T/9,4,Toaster\n";
    let theirs = [
        ("1", "kettle", "KX1255"),
        ("2", "Desk lamp", ""),
        ("3", "desk LAMP", ""),
        ("4", "Kettle", "kx.1250"),
    ];
    let line = |(id, name, model)| {
        serde_json::json!({"id": id, "name": name, "model": model, "price": 2}).to_string()
    };
    sandbox
        .write("ours.csv", ours)
        .write("theirs.jsonl", theirs.map(line).join("\n"));
    sandbox
}

#[test]
fn tables_are_linked_by_the_columns_that_both_have() {
    let sandbox = with_tables();
    let call = "cosine ours.csv --with theirs.jsonl --id id --link";
    for mut command in [sandbox.simjoin(call), sandbox.on_hadoop(call)] {
        let (links, summary) = command.exits(0);
        assert_eq!(links, "a\t4\t1\nb\t1\t1\n");
        for phrase in [
            "2 of 4 linked",
            "dropped 1 as unclear",
            "compared \"Model\", \"name\"\n",
        ] {
            assert!(summary.contains(phrase), "{summary}");
        }
    }
    sandbox
        .simjoin(&format!("{call} --show -o out.csv --report r.html"))
        .succeeds();
    assert_eq!(
        sandbox.read("out.csv").lines().take(2).collect_vec(),
        [
            "left,right,score,left_id,left_Model,left_stock,left_name,right_id,right_name,right_model,right_price",
            "a,4,1,a,KX-1250,3,Kettle,4,Kettle,kx.1250,2"
        ]
    );
    let unclear =
        r#""unclear":[[{"left":2,"right":1,"score":1.0},{"left":2,"right":2,"score":1.0}]]"#;
    assert!(sandbox.read("r.html").contains(unclear));

    sandbox.write("other.csv", "id,title\n1,Kettle\n");
    let mut command = sandbox.simjoin("cosine ours.csv --with other.csv --link");
    command.fails(
        1,
        &[
            "no column in common",
            "\"stock\"",
            "other.csv has \"title\"",
        ],
    );
}

#[test]
fn a_long_cell_does_not_drown_a_short_one() {
    let sandbox = Sandbox::new();
    let terms =
        "sold as seen, with no warranty of any kind, by our usual terms of trade. ".repeat(9);
    sandbox.write(
        "ours.csv",
        format!("name,notes\nPellucine spotting scope,\"{terms}\"\n"),
    );
    sandbox.write(
        "theirs.csv",
        format!("name,notes\nOak table,\"{terms}\"\nPellucine spotting scope,by our usual terms\n"),
    );
    let links = sandbox
        .simjoin("cosine ours.csv --with theirs.csv --link")
        .succeeds();
    assert!(links.starts_with("0\t1\t"), "{links}");
}

#[test]
fn within_keeps_the_pairs_of_equal_values_and_their_scores() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(1));
    let spellings = [
        ("Köln", 0),
        (" KÖLN ", 0),
        ("Ko\u{308}ln", 0),
        ("Bonn", 1),
        ("Ｂｏｎｎ", 1),
        ("", 2),
        (" ", 2),
        ("NA", 3),
        ("null", 4),
    ];
    let (mut values, mut table) = (Vec::new(), String::from("text,city\n"));
    for row in 0..400 {
        let (spelling, value) = random.choice(spellings).unwrap();
        let (spelling, value) = if row % 50 == 0 {
            (format!("only{row}"), 9 + row)
        } else {
            (spelling.into(), value)
        };
        let words = (0..random.usize(..4))
            .map(|_| format!("w{}", random.u8(..12)))
            .join(" ");
        table += &format!(
            "{words} {},{spelling}\n",
            if row % 7 == 0 {
                row.to_string()
            } else {
                "-".into()
            }
        );
        values.push(value);
    }
    sandbox.write("in.csv", table);
    for join in [
        "cosine",
        "cosine --names --with in.csv",
        "jaccard --words 1",
        "jaccard --words 2 --with in.csv --contained",
    ] {
        let run = |options: &str| {
            sandbox
                .simjoin(&format!("{join} in.csv -t 0.5 {options}"))
                .succeeds()
        };
        let rows = |line: &str| {
            [0, 1].map(|end| line.split('\t').nth(end).unwrap().parse::<usize>().unwrap())
        };
        let all = run("");
        let expected = all
            .lines()
            .filter(|line| rows(line).iter().map(|&row| values[row]).all_equal());
        let expected = expected.collect_vec();
        assert!(expected.len() > 100 && expected.len() < all.lines().count() / 3);
        // Nine reducers are too many to give each its own values.
        for reducers in [2, 9] {
            let found = run(&format!("--within city --memory 1M --reducers {reducers}"));
            assert_eq!(found.lines().collect_vec(), expected, "{join}");
        }
    }

    sandbox.write(
        "in.csv",
        "text,city\nsame,a\nsame,b\nsame,A\nsame,c\n,a\n,a\n",
    );
    for join in ["cosine", "jaccard"] {
        let kept = sandbox
            .simjoin(&format!("{join} in.csv -t 1 --within city --unique"))
            .succeeds();
        assert_eq!(kept, "0\n1\n3\n4\n5\n");
    }
}

#[test]
fn known_texts_that_lack_the_new_ones_terms_are_left_out_and_no_pair_with_them() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(2));
    let mut row = move || {
        let words = (0..random.usize(1..5)).map(|_| random.f64().powi(3) * 400.0);
        let text = words.map(|word| format!("w{word:.0}")).join(" ");
        format!("{text},{}\n", random.u8(..2))
    };
    for (name, rows) in [("new.csv", 40), ("known.csv", 3000)] {
        sandbox.write(
            name,
            format!("text,city\n{}", (0..rows).map(|_| row()).join("")),
        );
    }
    for options in ["-t 0.5", "-t 1", "-t 0.6 --within city --memory 1M"] {
        // Only the right side is narrowed, and the weights are the same either way round.
        let [(mut expected, _), (found, stats)] =
            [["known", "new"], ["new", "known"]].map(|[left, right]| {
                let call = format!("cosine {left}.csv --with {right}.csv {options} --stats s.json");
                let answer = sandbox.simjoin(&call).succeeds();
                let fields = |line: &str| line.split('\t').map(String::from).collect_vec();
                (
                    answer.lines().map(fields).collect_vec(),
                    sandbox.json("s.json"),
                )
            });
        expected.iter_mut().for_each(|pair| pair.swap(0, 1));
        assert!(found.len() > 10 && counter(&stats, "features", "vectors") < 2500);
        assert!(
            found.iter().sorted().eq(expected.iter().sorted()),
            "{options}"
        );
    }
}

#[test]
fn known_texts_may_all_be_left_out() {
    let sandbox = Sandbox::new();
    sandbox
        .write("new.txt", "a\na\nb\n")
        .write("known.txt", "c d\n".repeat(500));
    for (mode, expected) in [
        ("", ""),
        ("--top 3", ""),
        ("--neighbors 1", ""),
        ("--link", ""),
        ("--unique", "0\n2\n"),
    ] {
        let call = format!("cosine new.txt --with known.txt -t 0.5 {mode}");
        assert_eq!(sandbox.simjoin(&call).succeeds(), expected);
    }
}
