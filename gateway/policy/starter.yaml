# What agents may do without asking. "airlock explain 'git push'" shows how a command is judged.
profiles:
  coding:
    default: ask # any other tool: the web, MCP servers, subagents
    # These are judged by the commands they run and the files they touch, below.
    allow: [exec/run, file/read, file/glob, file/grep, file/list, file/write, file/edit, notebook/edit]

    # A pattern is one command, word by word; a final * stands for the rest. A line gets the
    # strictest verdict of all its commands. Options that write files or run programs
    # (sed -i, sort -o, find -delete, git -c) are not covered by a plain allow.
    exec:
      default: ask
      deny: [sudo *, doas *, su *, pkexec *]
      allow: [
        ls *, tree *, find *, fd *, stat *, file *, du *, realpath *, readlink *, basename *, dirname *,
        cat *, head *, tail *, nl *, wc *, tac *, od *, xxd *, hexdump *, md5sum *, sha256sum *, shasum *,
        grep *, egrep *, fgrep *, rg *, sed *, awk *, jq *, cut *, tr *, sort *, uniq *, diff *, cmp *, comm *,
        paste *, column *, fold *, rev *,
        cd *, pwd *, echo *, printf *, read *, test *, '[ *', 'true', 'false', ':', exit *, sleep *, seq *,
        which *, type *, command -v *, date, date +*, whoami, id, hostname, uname *, nproc, df *,
        set -e, set -eu, set -o pipefail, set -eo pipefail, set -euo pipefail,
        git status *, git diff *, git log *, git show *, git blame *, git grep *, git shortlog *,
        git ls-files *, git ls-tree *, git rev-parse *, git rev-list *, git describe *, git merge-base *,
        git diff-tree *, git cat-file *, git show-ref *, git for-each-ref *, git check-ignore *,
        git branch, git tag, git remote, git remote -v, git remote get-url *, git stash list *, git stash show *,
        git worktree list, git submodule status, git reflog, git reflog -*, git reflog show *,
        git symbolic-ref HEAD, git symbolic-ref --short HEAD, git config user.name, git config user.email,
        git config --get user.name, git config --get user.email, git config --get remote.origin.url,
        git --version, node --version, node -v, python --version, python3 --version,
      ]

    # "./" is the project. Under ask and deny, a bare name matches in any folder, and "!" makes an exception.
    paths:
      read:
        default: ask
        allow: [./**]
        # Secrets are asked about every time, for reading and for writing.
        ask: [
          .env, .env.*, '*.env', .envrc, '!.env.example', '!.env.sample', '!.env.template',
          '*.pem', '!cacert.pem', '*.key', '*.p12', '*.pfx', '*.tfstate', id_rsa, id_ecdsa, id_ed25519,
          .ssh, .aws, .gnupg, .kube, .azure, .netrc, .pypirc, .pgpass, .git-credentials,
          credentials.json, .credentials.json, secrets.json, secrets.yaml, secrets.yml,
          ~/.npmrc, ~/.docker, ~/.config/gh, ~/.config/gcloud, ~/.codex/auth.json, ~/.gemini/oauth_creds.json,
          /proc/*/environ,
        ]
      write:
        default: ask # add "allow: [./**]" to let agents edit the project freely
        # Writing these can make a later, harmless command run code.
        ask: [.git, .gitconfig, .profile, .bashrc, .bash_profile, .zshrc, .zshenv, .zprofile]

    # Rules on any tool's arguments, in CEL:
    # rules:
    #   - name: big-refund
    #     tool: payments/refund
    #     when: args.amount > 100
    #     verdict: ask

agents:
  claude-code: {extends: [coding]}
  codex: {extends: [coding]}
  gemini: {extends: [coding]}
  copilot: {extends: [coding]}
  cursor: {extends: [coding]}
  demo: {extends: [coding]}
