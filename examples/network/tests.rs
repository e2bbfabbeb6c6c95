//! Runs the examples `server` and `client` as processes, on ports of loopback that the system picks.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, ChildStderr, Command, Output, Stdio};
use std::sync::LazyLock;

use serde_json::Value;

/// What cargo says of its build. A test run need not have built the examples.
static BUILD: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    // With the whole workspace, the libraries have the features that the tests were built with.
    cargo.args([
        "build",
        "--workspace",
        "--message-format=json",
        "--example=server",
        "--example=client",
    ]);
    let built = cargo.current_dir(env!("CARGO_MANIFEST_DIR")).output().unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    serde_json::Deserializer::from_slice(&built.stdout).into_iter().map(Result::unwrap).collect()
});

fn example(name: &str) -> Command {
    let built = BUILD.iter().filter(|it| it["target"]["name"] == name);
    Command::new(built.filter_map(|it| it["executable"].as_str()).next_back().unwrap())
}

/// It is ended when the test is.
struct Server {
    process: Child,
    log: BufReader<ChildStderr>,
    port: String,
}

impl Server {
    fn start(flags: &[&str]) -> Self {
        let mut command = example("server");
        command.args(["--port", "0", "--json", "--agents", "700"]).args(flags);
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let log = BufReader::new(process.stderr.take().unwrap());
        let (mut server, mut line) = (Self { process, log, port: String::new() }, String::new());
        server.log.read_line(&mut line).unwrap();
        server.port = line.trim().strip_prefix("listening on 127.0.0.1:").expect(&line).to_owned();
        server
    }

    fn client(&self, flags: &[&str]) -> Output {
        example("client").args(["--json", "--port", &self.port]).args(flags).output().unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = (self.process.kill(), self.process.wait());
    }
}

fn report(output: &Output) -> Value {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// The examples run in real time, so a busy machine gets more seconds for the client's frames.
fn play(round: impl Fn(&str) -> (Server, Output)) -> (Server, Value) {
    let rounds = ["5", "20", "80"].into_iter().map(round);
    let mut reports = rounds.map(|(server, client)| (server, report(&client)));
    reports.find(|(_, seen)| seen["frames"].as_u64() >= Some(100)).expect("the client is too slow")
}

#[test]
fn a_client_sees_the_crowd_move_and_stops_with_the_server() {
    let (mut server, seen) = play(|seconds| {
        let server = Server::start(&["--seconds", seconds]);
        let client = server.client(&[]);
        (server, client)
    });

    let number = |name: &str| seen[name].as_f64().unwrap();
    assert!((450.0..=550.0).contains(&number("entities")), "{seen}");
    assert_eq!(number("entered") - number("left"), number("entities"));
    assert!(number("left") > 0.0 && number("trips") >= number("entities") - 1.0, "{seen}");
    assert!(number("metres_walked") > 200.0 && number("bytes_received") > 20_000.0, "{seen}");

    assert!(number("player_metres") > 4.0 && number("worst_correction") < 0.05, "{seen}");

    let mut text = String::new();
    server.process.stdout.take().unwrap().read_to_string(&mut text).unwrap();
    assert!(server.process.wait().unwrap().success());
    let served: Value = serde_json::from_str(&text).unwrap();
    assert_eq!((&served["clients"], &served["malformed"]), (&1.into(), &0.into()));
    assert!(served["updates"].as_f64().unwrap() >= number("updates"));
}

#[test]
fn an_authenticated_server_answers_only_a_client_with_its_token() {
    let folder = tempfile::tempdir().unwrap();
    let token = folder.path().join("player.token");
    let token = token.to_str().unwrap();
    let (server, seen) = play(|seconds| {
        let server = Server::start(&["--seconds", "200", "--token", token]);
        let client = server.client(&["--seconds", seconds, "--token", token]);
        (server, client)
    });

    assert!(seen["entities"].as_u64() > Some(400), "{seen}");

    let refused = server.client(&["--seconds", "1"]);
    assert!(!refused.status.success() && refused.stdout.is_empty());
    assert!(String::from_utf8_lossy(&refused.stderr).contains("no server has answered"));
}

#[test]
fn a_client_fails_when_its_server_vanishes() {
    let mut server = Server::start(&["--seconds", "200"]);
    let client =
        example("client").args(["--port", &server.port]).stderr(Stdio::piped()).spawn().unwrap();
    let mut line = String::new();
    server.log.read_line(&mut line).unwrap();
    assert!(line.trim().ends_with("joined"), "{line}");
    drop(server);
    let output = client.wait_with_output().unwrap();
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("timed out"));
}

#[test]
fn a_token_names_the_public_address() {
    let (folder, front) =
        (tempfile::tempdir().unwrap(), std::net::UdpSocket::bind("127.0.0.1:0").unwrap());
    let (token, public) = (folder.path().join("token"), front.local_addr().unwrap().to_string());
    let token = token.to_str().unwrap();
    let server =
        Server::start(&["--seconds", "200", "--token", token, "--public-address", &public]);
    assert!(!server.client(&["--seconds", "0.2", "--token", token]).status.success());
    front.set_nonblocking(true).unwrap();
    assert!(front.recv(&mut [0; 2000]).unwrap() > 100);
}

#[test]
fn a_bad_duration_is_refused() {
    for (name, seconds) in [("server", "-1"), ("client", "nan")] {
        let output = example(name).args(["--port", "0", "--seconds", seconds]).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains("zero or more"));
    }
}
