//! Scripts that stand in for `az` and other programs, in a home directory of their own.

use std::fs;
use std::process::Command;

pub(crate) struct Home(tempfile::TempDir);

impl Home {
    /// A home where `name` notes its arguments and runs `script`.
    pub(crate) fn with_program(name: &str, script: &str) -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        let prelude = "#!/bin/sh\nPATH=/usr/bin:/bin\nprintf '%s\\n' \"$*\" >> \"$HOME/calls\"";
        home.install(name, &format!("{prelude}\n{script}\n"));
        home
    }

    /// Another process writes it: a file that a fork of this one holds open cannot be run.
    pub(crate) fn install(&self, name: &str, content: &str) {
        self.write("draft", content);
        let mut install = Command::new("install");
        install.args(["-m", "755", "draft", name]).current_dir(self.path());
        assert!(install.status().unwrap().success());
    }

    pub(crate) fn path(&self) -> &str {
        self.0.path().to_str().unwrap()
    }

    /// With these, no real program and no real sign-in can be found.
    pub(crate) fn variables(&self) -> [(&str, &str); 2] {
        [("PATH", self.path()), ("HOME", self.path())]
    }

    pub(crate) fn write(&self, name: &str, content: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// The arguments of each run so far.
    pub(crate) fn calls(&self) -> Vec<String> {
        let calls = fs::read_to_string(self.0.path().join("calls")).unwrap_or_default();
        calls.lines().map(Into::into).collect()
    }
}
