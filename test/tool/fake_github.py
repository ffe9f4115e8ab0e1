"""Real ghstack against its own fake GitHub."""

import asyncio

import ghstack.github_fake
import ghstack.shell
import ghstack.submit
from sample import git


class FakeGitHub:
    def __init__(self, folder):
        self.upstream, self.clone = folder / "upstream", folder / "clone"
        self.upstream.mkdir()
        shell = ghstack.shell.Shell(cwd=str(self.upstream))
        self._endpoint = ghstack.github_fake.FakeGitHubEndpoint(shell)
        asyncio.run(self._endpoint.state.initialize())
        git(folder, "clone", self.upstream, self.clone)

    def submit(self, branch):
        """Run ghstack on a branch of the clone, and return every pull request."""
        git(self.clone, "switch", branch)
        asyncio.run(
            ghstack.submit.main(
                msg="Update",
                username="someone",
                github=self._endpoint,
                sh=ghstack.shell.Shell(cwd=str(self.clone)),
                repo_owner_opt="pytorch",
                repo_name_opt="pytorch",
                check_invariants=True,
            )
        )
        return list(self._endpoint.state.pull_requests.values())
