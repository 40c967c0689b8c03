//! Picks the cause of a failed job out of Hadoop's logs, and says what to do about it.

use itertools::Itertools;

const MOST_LINES: usize = 12;

/// What the JVM and its libraries write to a healthy task's stderr.
const NOISE: &[&str] = &[
    "log4j:",
    "SLF4J:",
    "WARNING:",
    "INFO:",
    "Picked up ",
    "OpenJDK ",
    "setlocale",
    "com.sun.jersey",
    "com.google.inject",
];

/// Signs of a cause in either log, and the remedy. The first that matches is given.
const REMEDIES: &[(&[&str], &str)] = &[
    (
        &[
            "Cannot run program",
            "Exec format error",
            "cannot execute",
            "Syntax error",
            "GLIBC_",
            "error while loading shared libraries",
            // The shell's codes for a program that it cannot start, and SIGILL.
            "failed with code 126",
            "failed with code 127",
            "failed with code 132",
        ],
        "A node could not start a stage. Ship a static build for the nodes' system with --bin-dir.",
    ),
    (
        &[
            "beyond the 'VIRTUAL' memory limit",
            "beyond virtual memory limits",
        ],
        "The JVM reserves more address space than this cluster allows a container. Raise --memory, \
         or set -D mapreduce.map.memory.mb and -D mapreduce.reduce.memory.mb.",
    ),
    (
        &[
            "beyond the 'PHYSICAL' memory limit",
            "beyond physical memory limits",
        ],
        "A task ran out of memory. Raise --memory, which sizes the container.",
    ),
    (
        &["OutOfMemoryError", "Java heap space"],
        "A task's JVM ran out of heap, which must hold four times the longest line of the input. \
         Raise --memory to 4G for a heap of 1 GB, or name a larger one, as in \
         -D mapreduce.map.java.opts=-Xmx2g -D mapreduce.reduce.java.opts=-Xmx2g.",
    ),
    (
        &["failed with code 137", "Exit code is 137", "exit code 137"],
        "A task was killed, most likely by its node for lack of memory. If the node holds containers to \
         their size, raise --memory; if it is overcommitted, lower it.",
    ),
    (
        &[
            "capability required is more than",
            "InvalidResourceRequestException",
        ],
        "The cluster has no container that large. Lower --memory.",
    ),
    (
        &[
            "unknown queue",
            "non-leaf queue",
            "cannot submit applications to queue",
        ],
        "Choose a queue with -D mapreduce.job.queuename=NAME.",
    ),
];

pub fn explain(job: &str, client_log: &str, task_logs: &str) -> String {
    let application = client_log.lines().find_map(super::watch::application);
    let mut parts = vec![match application {
        Some(application) => format!("job {job} failed ({application}):"),
        None => format!("job {job} failed:"),
    }];
    parts.extend(indented(client_reasons(client_log)));
    let printed = task_lines(task_logs);
    if !printed.is_empty() {
        parts.push("Its tasks printed:".into());
        parts.extend(indented(printed));
    }
    let is_shown = |sign: &&str| client_log.contains(sign) || task_logs.contains(sign);
    let remedy = REMEDIES
        .iter()
        .find(|(signs, _)| signs.iter().any(is_shown));
    parts.extend(remedy.map(|(_, remedy)| remedy.to_string()));
    parts.extend(
        application.map(|application| format!("Full logs: yarn logs -applicationId {application}")),
    );
    parts.join("\n")
}

fn indented(lines: Vec<&str>) -> impl Iterator<Item = String> {
    lines
        .into_iter()
        .unique()
        .take(MOST_LINES)
        .map(|line| format!("  {:.500}", line.trim()))
}

/// The job's verdict and the last failed attempt's, or else the end of the log.
fn client_reasons(log: &str) -> Vec<&str> {
    let lines: Vec<_> = log
        .lines()
        .filter(|line| !line.trim().is_empty() && !line.starts_with('\t'))
        .collect();
    let after = |marker| {
        lines
            .iter()
            .find_map(|line| Some(line.split_once(marker)?.1))
    };
    let mut reasons =
        Vec::from_iter(after(" due to: ").or_else(|| after("Error Launching job : ")));
    if let Some(failed) = lines
        .iter()
        .rposition(|line| line.ends_with("Status : FAILED"))
    {
        let mut details = lines[failed + 1..]
            .iter()
            .take_while(|line| !is_chatter(line));
        reasons.extend(details.next());
        reasons.extend(
            details
                .filter(|line| line.starts_with("Caused by: "))
                .last(),
        );
    }
    if reasons.is_empty() {
        reasons = lines
            .into_iter()
            .filter(|line| !is_chatter(line))
            .tail(5)
            .collect();
    }
    reasons
}

fn is_chatter(line: &str) -> bool {
    line.contains(" INFO ") || line.contains(" WARN ") || line.starts_with("packageJobJar")
}

/// What the stages wrote to stderr, in the output of `yarn logs`, with their own errors first.
fn task_lines(logs: &str) -> Vec<&str> {
    let contents = logs
        .split("LogContents:")
        .skip(1)
        .filter_map(|rest| rest.split("End of LogType").next());
    let is_telling =
        |line: &&str| !line.trim().is_empty() && !NOISE.iter().any(|noise| line.contains(noise));
    let mut lines: Vec<_> = contents.flat_map(str::lines).filter(is_telling).collect();
    lines.sort_by_key(|line| !line.starts_with("error: "));
    lines
}
