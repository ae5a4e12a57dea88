package shell

// An option is listed as taking a value only if it does so in both the GNU and
// the BSD program, or is an error in one: a wrong "=" would hide an operand.

// readers are the programs that, without a risky option, change nothing.
func readers() map[string]program {
	return map[string]program{
		"cat|tac|rev|expand|unexpand|comm|cmp|strings|md5|zcat|bzcat|xzcat|column|fmt": {operands: reads},

		"head|tail": {operands: reads, filtersWith: "-n -0 -1 -2 -3 -4 -5 -6 -7 -8 -9", options: "-n,--lines= -c,--bytes="},
		"nl":        {operands: reads, options: "-b= -n= -s= -w= -v= -i="},
		"wc":        {operands: reads, options: "--files0-from=:names"},
		"cut":       {operands: reads, options: "-d,--delimiter= -f,--fields= -c,--characters= -b,--bytes= --output-delimiter="},
		"paste":     {operands: reads, options: "-d,--delimiters="},
		"join":      {operands: reads, options: "-t= -1= -2= -e= -o="},
		"fold":      {operands: reads, options: "-w,--width="},
		"od":        {operands: reads, options: "-A= -j= -N= -t="},
		"hexdump":   {operands: reads, options: "-n= -s= -e= -f=:read"},
		"base64":    {operands: reads, options: "-i?:read -o,--output=:write:risky"},
		"xxd":       {operands: reads, output: true, oneDash: true, options: "-l= -s= -c= -g="},
		"uniq":      {operands: reads, output: true, filtersWith: "-u", options: "-f,--skip-fields= -s,--skip-chars= -w,--check-chars="},
		"file":      {operands: reads, options: "-f,--files-from=:names -m,--magic-file=:read -C,--compile:runs"},
		"less|more": {operands: reads, scope: exact, options: "-o,-O,--log-file=:write:risky"},
		"diff":      {operands: searches, followsLinks: true, options: "-r,--recursive -U= -C= -I= -x,--exclude= -X,--exclude-from=:read --from-file=:read:runs --to-file=:read:runs"},
		"sort":      {operands: reads, filtersWith: "-u -r -n -V", options: "-o,--output=:write:risky -T,--temporary-directory=:write:risky --compress-program=:runs --files0-from=:names --random-source=:read -k,--key= -t,--field-separator= -S,--buffer-size="},
		"shuf":      {operands: reads, options: "-o,--output=:write:risky -n,--head-count= --random-source=:read"},
		"md5sum|sha1sum|sha256sum|sha512sum|shasum|cksum": {operands: reads},

		"grep|egrep|fgrep": {operands: reads, lead: true, here: true, filtersWith: "-e -i -v -E -F -w -x", namesWith: "-l -e -i -v -E -F -w -x -n -s -I -r --include --exclude --exclude-dir",
			options: `-e,--regexp=:lead -f,--file=:lead:read -l,--files-with-matches:namesonly
			-r,--recursive:deep -R,--dereference-recursive:deep:follow -S:follow -d,--directories=:deep -D,--devices=
			-A,--after-context= -B,--before-context= -C= --context?:count --group-separator= --include-dir= -X= -m,--max-count= --color,--colour? --label= --binary --binary-files=
			--include=:include --exclude=:exclude --exclude-dir=:excludedir --exclude-from=:read`},
		"rg": {operands: searches, lead: true, here: true, gitIgnore: true, namesWith: "-l --files -e -i -s -S -F -w -n -g -t -T --hidden",
			options: `-e,--regexp=:lead -f,--file=:lead:read --files:lead:mode:namesonly -l,--files-with-matches:namesonly
			--pre=:runs --hostname-bin=:runs -z,--search-zip:runs -L,--follow:follow -g,--glob=:glob --iglob=:glob --ignore-file=:read:unignore
			-u,--unrestricted,--no-ignore,--no-ignore-vcs,--no-ignore-parent:unignore --ignore -A,--after-context= -B,--before-context= -C,--context=
			-m,--max-count= -t,--type= -T,--type-not= -r,--replace= -j,--threads= -M,--max-columns= -d,--max-depth= -E,--encoding= --color= --sort=
			--sortr= --colors= --engine= --dfa-size-limit= --regex-size-limit= --max-filesize= --maxdepth= --pre-glob= --type-add= --type-clear=
			--context-separator= --field-context-separator= --field-match-separator= --path-separator= --hyperlink-format=`},
		"sed|gsed": {operands: reads, lead: true, plainLead: isPlainSed, strict: true, options: `-n,--quiet,--silent -E,-r,--regexp-extended
			-s,--separate -u,--unbuffered -z,--null-data --posix --sandbox -e,--expression=:lead -f,--file=:lead:read:runs -i,-I,--in-place?:inplace:risky`},
		"awk|gawk|mawk|nawk": {operands: reads, lead: true, plainLead: isPlainAwk, strict: true, optionsFirst: true,
			options: "-F,--field-separator= -v,--assign= -f,--file=:lead:read:runs"},
		"jq": {operands: reads, lead: true, plainLead: isPlainJq, options: "-f,--from-file:lead:runs -L=:runs --run-tests:runs --indent= --arg,--argjson=:pair --slurpfile,--rawfile=:pair:read --slurp --raw-output"},

		"ls|dir|vdir":            {operands: lists, here: true, options: "-L,--dereference:follow"},
		"du":                     {operands: lists, here: true, options: "-L,--dereference:follow -d,--max-depth= --files0-from=:names -X,--exclude-from=:read"},
		"tree":                   {operands: lists, here: true, options: "-l:follow -o=:write:risky -R:runs --fromfile:runs --fromtabfile:runs --infofile:runs --hintro:runs --houtro:runs"},
		"stat|realpath|readlink": {operands: lists, options: "-c,--format= --printf="},
		"fd|fdfind":              {operands: lists, lead: true, here: true, options: "-x,--exec:runs -X,--exec-batch:runs -L,--follow:follow --ignore-file=:read -e,--extension= -t,--type= -d,--max-depth= -E,--exclude= -C,--base-directory=:chdir --search-path=:path"},

		"basename|dirname|tr|seq|sleep|expr|which|type|whoami|id|uname|nproc|df|yes": {operands: asText},
		"date": {operands: asText, scope: exact, options: "-s,--set=:runs -f,--file=:read -d,--date= -I?"},
	}
}

// writers are the programs that change the files in their operands.
func writers() map[string]program {
	const target = "-t,--target-directory=:into -T,--no-target-directory:mode -S,--suffix=:runs -f,--force "
	return map[string]program{
		"rm":                 {operands: writes, scope: exact, options: "-r,-R,--recursive:deep -f,--force -d,--dir -v,--verbose -i"},
		"rmdir|unlink|shred": {operands: writes, scope: exact},
		"trash|trash-put":    {operands: rewrites, scope: exact},
		"truncate":           {operands: writes, scope: exact, options: "-s,--size= -r,--reference="},
		"mkdir":              {operands: writes, options: "-p,--parents -m,--mode="},
		"touch":              {operands: writes, options: "-d,--date= -t= -r,--reference="},
		"tee":                {operands: writes, options: "-a,--append"},
		"chmod":              {operands: writes, lead: true, scope: exact, options: "-R,--recursive:deep --reference=:lead -r,-w,-x,-X,-s,-t:lead"},
		"chown|chgrp":        {operands: writes, lead: true, scope: exact, options: "-R,--recursive:deep --reference=:lead"},
		"cp":                 {operands: copies, options: target + "-r,-R,--recursive:deep -a,--archive:deep -L,--dereference:follow -l,--link:inplace -s,--symbolic-link:inplace:grave --parents:runs"},
		"install":            {operands: copies, scope: exact, options: target + "-m,--mode= -o,--owner= -g,--group= -d,--directory:inplace --strip-program=:runs"},
		"mv":                 {operands: moves, options: target},
		"ln|link":            {operands: moves, scope: exact, options: target + "-s,--symbolic -n,--no-dereference:mode"},
		"rsync|scp":          {operands: copies, scope: exact, options: "-r,--recursive:deep -a,--archive:deep -e,--rsh=:runs -S:runs --rsync-path=:runs --files-from=:names --remove-source-files:inplace -R,--relative:mode"},
		"patch|apply_patch":  {scope: exact, blind: true},
		"unzip":              {scope: exact, options: "-l,-t,-p,-v:mode -d=:into", handle: unpack},
		"tar":                {scope: exact, options: "-t,--list:mode -C,--directory=:into -f,--file=:path -I,--use-compress-program=:runs --to-command=:runs --checkpoint-action=:runs --checkpoint? -F,--info-script=:runs --rsh-command=:runs -T,--files-from=:names -c,--create:deep", handle: unpack},
		"zip":                {operands: searches, followsLinks: true, scope: exact, options: "-m,--move:inplace -TT,--unzip-command=:runs", handle: pack},
		"dd":                 {scope: exact, handle: copyBlocks},
		"curl":               {scope: exact, options: "-o,--output=:write:risky -O,--remote-name:risky -K,--config=:runs -T,--upload-file=:read -D,--dump-header=:write:risky -c,--cookie-jar=:write:risky -I,--head -X,--request= -H,--header=:path -d,--data=:path -F,--form=:path"},
		"wget":               {scope: exact, options: "-O,--output-document=:write -o,--output-file=:write -P,--directory-prefix=:write -e,--execute=:runs --use-askpass=:runs"},
	}
}
