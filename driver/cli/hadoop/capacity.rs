//! How many tasks a queue can run at once, from what `yarn` prints.

use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;

use simjoin::base::MOST_SLOTS;

use super::client::{self, Client};

/// Of a node, a queue or the cluster.
#[derive(Clone, Copy)]
struct Room {
    megabytes: f64,
    cores: f64,
}

/// `None` if YARN does not say, as when the jobs run on something else.
pub fn slots(client: &Client, yarn: &Path, queue: &str, task_megabytes: f64) -> Option<u32> {
    let ask = |command: &str, words: &[&str]| {
        let mut yarn = Command::new(yarn);
        yarn.arg(command).args(&client.options).args(words);
        let output = yarn
            .envs(client::environment())
            .stdin(Stdio::null())
            .output();
        output.map_or(String::new(), |output| {
            String::from_utf8_lossy(&output.stdout).into()
        })
    };
    let status = |queue: &str| ask("queue", &["-status", queue]);
    thread::scope(|scope| {
        let nodes = scope.spawn(|| ask("node", &["-list", "-showDetails"]));
        // A queue's limit is a share of its parent's.
        let mut queues = vec![status(queue)];
        let mut path = value(&queues[0], "Queue Path")
            .unwrap_or_default()
            .to_owned();
        while let Some(end) = path.rfind('.').filter(|&end| &path[..end] != "root") {
            path.truncate(end);
            queues.push(status(&path));
        }
        count(&nodes.join().ok()?, &queues, task_megabytes)
    })
}

fn count(nodes: &str, queues: &[String], task_megabytes: f64) -> Option<u32> {
    let tasks_in = |room: Room| (room.megabytes / task_megabytes).floor().min(room.cores);
    let nodes = nodes
        .lines()
        .filter_map(|line| room(value(line, "Configured Resources")?));
    let mut tasks = nodes.map(tasks_in).reduce(|sum, tasks| sum + tasks)?;
    for queue in queues.iter().rev() {
        // The capacity scheduler gives a share, and the fair scheduler an amount.
        let percent =
            value(queue, "Maximum Capacity").and_then(|text| number(&text.replace(',', ".")));
        tasks *= percent
            .filter(|&percent| percent > 0.0)
            .map_or(1.0, |percent| percent / 100.0);
        let most = value(queue, "MaxResource").and_then(room).map(tasks_in);
        tasks = tasks.min(most.filter(|&most| most > 0.0).unwrap_or(tasks));
    }
    // One container is the application master's.
    Some((tasks as u32).saturating_sub(1).clamp(1, MOST_SLOTS))
}

/// What follows `NAME : ` in a line.
fn value<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.lines()
        .find_map(|line| line.trim().strip_prefix(name)?.strip_prefix(" : "))
}

/// `<memory:8192, vCores:4>`
fn room(text: &str) -> Option<Room> {
    let after = |name| number(text.split_once(name)?.1.trim_start_matches([' ', ':']));
    Some(Room {
        megabytes: after("memory")?,
        cores: after("vCores")?,
    })
}

fn number(text: &str) -> Option<f64> {
    Some(fast_float2::parse_partial(text).ok()?.0)
}

#[test]
fn nodes_are_filled_by_memory_and_cores_within_the_queues_limits() {
    let node = |megabytes, cores| {
        format!("\tConfigured Resources : <memory:{megabytes}, vCores:{cores}>\n")
    };
    let nodes = node(16_000, 4).repeat(20) + &node(3100, 8).repeat(10);
    let share = |percent| format!("\tCapacity : 10.00%\n\tMaximum Capacity : {percent}%\n");
    let fair = "\tMaxResource : <memory : 15360, vCores:100>\n".to_owned();
    for (queues, slots) in [
        (vec![String::new()], 99),
        (vec![share("50.00"), share("40,00")], 19),
        (vec![fair], 9),
        (vec![share(".50")], 1),
    ] {
        assert_eq!(count(&nodes, &queues, 1536.0), Some(slots));
    }
    assert_eq!(count("Total Nodes:0", &[], 1536.0), None);
}
