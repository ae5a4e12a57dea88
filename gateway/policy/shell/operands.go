package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/gateway/policy/disk"
)

// files returns the operands that may be files, with the current folder where that stands in for them.
func (inv *invocation) files() (files []Word) {
	c, p := inv.c, inv.c.program
	for _, o := range c.operands[c.subcommands:] {
		files = append(files, o.Word)
	}
	if p.lead {
		files = inv.takeLead(files)
	}
	mayBeNone := !slices.ContainsFunc(files, func(w Word) bool { return w.found == nil || !w.found.mayBeNone })
	searchesInput := c.Name == "rg" && inv.in.input.piped && !c.has(readsValue|unignores|mode)
	if p.here && mayBeNone && (p.operands != reads || c.has(recurses)) && !searchesInput {
		files = append(files, inv.here())
	}
	return files
}

// operandEffects reports what a listed program does with its files.
func (inv *invocation) operandEffects(files []Word) {
	c, p := inv.c, inv.c.program
	if p.blind {
		inv.use(unknown(c.Part), disk.Write)
	}
	if p.operands == asText {
		inv.listsMatches(files)
	}
	if p.operands == opaque || p.operands == asText {
		return
	}
	if c.wild != nil && p.operands != lists && !slices.ContainsFunc(files, isUnknown) {
		inv.use(unknown(c.wild.Part), disk.Read)
	}
	tree := inv.tree()
	if p.output && (len(files) > 1 || slices.ContainsFunc(files, func(w Word) bool { return w.splits || w.found != nil })) {
		last := files[len(files)-1]
		c.Risks = append(c.Risks, Risk{Part: last.Part, Reason: c.Name + " writes its second operand"})
		inv.use(files[min(1, len(files)-1)], disk.Write)
	}
	switch {
	case p.operands == copies || p.operands == moves:
		inv.transfer(files, tree)
	case p.operands == revisions:
		inv.use(inv.here(), disk.List)
		for _, file := range files {
			if !file.commit {
				inv.readAfterColon(file)
				inv.useTree(file, disk.Read, tree)
			}
		}
	case p.operands == lists:
		inv.useAll(files, disk.List, nil)
		if o, ok := c.find(follows); ok {
			inv.use(unknown(o.part), disk.List)
		}
	case p.operands == writes || p.operands == rewrites || c.has(inPlace):
		inv.useAll(files, disk.Write, tree)
		inv.backups(files)
	default:
		if !p.lead {
			files = append(files, c.late...)
		}
		inv.useAll(slices.DeleteFunc(slices.Clone(files), func(w Word) bool { return w.Text == "-" }), disk.Read, tree)
	}
}

// readAfterColon reports the file in git's revision:file or lines:file.
func (inv *invocation) readAfterColon(word Word) {
	if i := strings.LastIndexByte(word.known(), ':'); i >= 0 {
		inv.use(word.from(i+1), disk.Read)
	}
}

// listsMatches reports the names that globs show to a program which takes them as text.
func (inv *invocation) listsMatches(words []Word) {
	for _, word := range words {
		if word.globbed {
			inv.use(word, disk.List)
		}
	}
}

func (inv *invocation) useAll(files []Word, mode disk.Mode, tree *disk.Filter) {
	for _, file := range files {
		inv.useTree(file, mode, tree)
	}
}

// backups reports the copies that sed -i.bak leaves.
func (inv *invocation) backups(files []Word) {
	o, _ := inv.c.find(inPlace)
	if o.value == nil || o.value.Text == "" {
		return
	}
	for _, file := range files {
		if file.Text += o.value.Text; o.value.Unknown || strings.ContainsAny(o.value.Text, "*/") {
			file = unknown(o.part)
		}
		inv.use(file, disk.Write)
	}
}

// takeLead checks the pattern or script, and returns the operands that are files.
func (inv *invocation) takeLead(operands []Word) (files []Word) {
	c := inv.c
	var scripts []Word
	for _, o := range c.options {
		if o.has(leads) && o.value != nil && !o.has(readsValue) {
			scripts = append(scripts, *o.value)
		}
	}
	if files = operands; !c.has(leads) && len(operands) > 0 {
		first := operands[0]
		// What may become several words may also become files.
		if scripts = operands[:1]; !first.globbed && !first.splits && first.found == nil {
			files = operands[1:]
		}
	}
	// BSD's sed takes no option after an operand, so that operand may be the script after all.
	if c.has(leads) && len(c.late) > 0 && len(operands) > 0 {
		scripts = append([]Word{operands[0]}, scripts...)
	}
	if c.program.plainLead == nil || len(scripts) == 0 {
		return files
	}
	texts := make([]string, len(scripts))
	for i, script := range scripts {
		if texts[i] = script.Text; script.Unknown || script.globbed {
			inv.Doubt(script.Part, "the script of "+c.Name+" is not known until it runs")
			return files
		}
	}
	if text := strings.Join(texts, "\n"); !c.program.plainLead(text) {
		part := scripts[len(scripts)-1].Part
		c.Risks = append(c.Risks, Risk{Part: part, Reason: "this " + c.Name + " script may open files, run programs or read the environment", runs: true})
		inv.use(Word{Text: text, Part: part}, disk.Mention)
	}
	return files
}

// tree returns what the command reaches under a folder, or nil for nothing.
func (inv *invocation) tree() *disk.Filter {
	c, p := inv.c, inv.c.program
	if p.operands != searches && p.operands != rewrites && p.operands != moves && !c.has(recurses) {
		return nil
	}
	filter := &disk.Filter{Follow: p.followsLinks || c.has(follows), GitIgnore: p.gitIgnore && !c.has(unignores), Search: p.lead && p.here}
	opensAll := false
	for _, o := range c.options {
		if o.value == nil || !o.has(includes|excludesFiles|excludesDirs|globs) {
			continue
		}
		glob, negated := strings.CutPrefix(o.value.Text, "!")
		switch {
		case o.value.Unknown:
			return &disk.Filter{Follow: filter.Follow}
		case o.has(globs) && negated:
			filter.Exclude, filter.ExcludeDirs = append(filter.Exclude, glob), append(filter.ExcludeDirs, glob)
		case o.has(globs):
			// A later glob overrides an earlier one.
			filter.Include, filter.Exclude, filter.ExcludeDirs = append(filter.Include, glob), nil, nil
		case o.has(includes):
			// After an --exclude, grep also reads what no --include names.
			opensAll = opensAll || filter.Include == nil && filter.Exclude != nil
			filter.Include, filter.Exclude = append(filter.Include, o.value.Text), nil
		case o.has(excludesFiles):
			filter.Exclude = append(filter.Exclude, o.value.Text)
		default:
			filter.ExcludeDirs = append(filter.ExcludeDirs, o.value.Text)
		}
	}
	if opensAll {
		filter.Include = nil
	}
	return filter
}

// transfer reports the files of cp, mv and their kin.
func (inv *invocation) transfer(sources []Word, tree *disk.Filter) {
	c := inv.c
	target := inv.here()
	if o, ok := c.find(intoDir); ok && o.value != nil {
		target = *o.value
	} else if last := len(sources) - 1; last > 0 {
		target, sources = sources[last], sources[:last]
	}
	sourceMode := disk.Read
	if c.program.operands == moves || c.has(inPlace) {
		sourceMode = disk.Write // a link is another way to write its target
	}
	inv.useAll(sources, sourceMode, tree)
	if c.has(mode) || !inv.isDir(target) {
		inv.useTree(target, disk.Write, tree)
		return
	}
	for _, source := range sources {
		inside := target
		// "cp -r src/ dest" copies the contents on BSD, as rsync does anywhere.
		if source.Unknown || strings.HasSuffix(source.Text, "/") {
			inv.useTree(target, disk.Write, &disk.Filter{})
		}
		if !source.Unknown {
			inside.Text += "/" + path.Base(source.Text)
			inv.useTree(inside, disk.Write, tree)
		}
	}
}

func (inv *invocation) isDir(word Word) bool {
	view := inv.line.Disk
	return !word.Unknown && slices.ContainsFunc(inv.dirs, func(dir string) bool {
		place, err := view.Resolve(view.Join(dir, word.Text))
		return err == nil && place.IsDir
	})
}
