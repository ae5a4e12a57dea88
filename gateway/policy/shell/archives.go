package shell

import (
	"slices"
	"strings"

	"github.com/airlock/airlock/gateway/policy/disk"
)

// unpack reports the files of tar and unzip, which may write anything under their target.
func unpack(inv *invocation) outcome {
	c := inv.c
	// tar's first word may be options without a dash.
	bundle := ""
	if c.Name == "tar" && len(c.Words) > 1 && !strings.HasPrefix(c.Words[1].Text, "-") {
		bundle = c.Words[1].Text
	}
	target := inv.here()
	if o, ok := c.find(intoDir); ok && o.value != nil {
		target = *o.value
	}
	switch {
	case c.has(recurses) || strings.Contains(bundle, "c"):
		archive := slices.IndexFunc(c.options, func(o option) bool { return o.name == "-f" && o.value != nil })
		if archive >= 0 && c.options[archive].value.Text != "-" {
			inv.use(*c.options[archive].value, disk.Write)
		} else if strings.Contains(bundle, "f") && len(c.operands) > 1 {
			inv.use(c.operands[1].Word, disk.Write)
		}
		inv.dirs = inv.enterDir(inv.dirs, target, false)
		for _, o := range c.operands {
			inv.useTree(o.Word, disk.Read, &disk.Filter{})
		}
	case !c.has(mode) && !strings.Contains(bundle, "t"):
		inv.useTree(target, disk.Write, &disk.Filter{})
	}
	return always(inv.in)
}

// pack reports the files of zip, whose first operand is the archive.
func pack(inv *invocation) outcome {
	if operands := inv.c.operands; len(operands) > 0 {
		inv.use(operands[0].Word, disk.Write)
	}
	inv.operandEffects(inv.files())
	return always(inv.in)
}

// copyBlocks reports the files of dd.
func copyBlocks(inv *invocation) outcome {
	for _, o := range inv.c.operands {
		switch key, _, _ := strings.Cut(o.known(), "="); {
		case len(key) == len(o.known()):
		case key == "if" || key == "of":
			file, mode := o.from(len("if=")), disk.Read
			if file.Text = inv.line.Disk.ExpandHome(file.Text); key == "of" {
				mode = disk.Write
			}
			inv.use(file, mode)
		}
	}
	return always(inv.in)
}
