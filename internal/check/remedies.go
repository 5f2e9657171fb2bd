package check

import (
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// remedied gives the findings whose remedies a report prints. Mostly a later plan has those of the rest.
func remedied(findings []Finding) []Finding {
	listed := min(len(findings), MostListed)
	switch findings[0].Code {
	// An administrator needs the whole script, and only another comparison would name the other tables that differ.
	case MissingPrivilege, SwitchoverSchemaDiffers, SwitchoverRowsDiffer:
		return findings
	// These may be said only once, so recopy must name every table.
	case ChangesMissed, SendsMore:
		findings = slices.Clone(findings)
		for i := listed; i < len(findings); i++ {
			findings[i].Remedy = slices.DeleteFunc(slices.Clone(findings[i].Remedy), func(fix Fix) bool { return !strings.HasPrefix(fix.Code, recopyMap) })
		}
		return findings
	default:
		return findings[:listed]
	}
}

// remedies gives each sentence once, followed by the code of every finding that has it. The code is indented, since Terraform
// does not wrap an indented line.
func remedies(findings []Finding) []string {
	var texts []string
	code, seen := map[string][]string{}, map[Fix]bool{}
	for _, finding := range findings {
		for i, fix := range finding.Remedy {
			if _, known := code[fix.Text]; !known {
				texts = slices.Insert(texts, placeBefore(texts, finding.Remedy[i+1:]), fix.Text)
				code[fix.Text] = nil
			}
			if fix.Code != "" && !seen[fix] {
				seen[fix] = true
				code[fix.Text] = append(code[fix.Text], fix.Code)
			}
		}
	}
	var paragraphs []string
	for _, text := range texts {
		paragraphs = append(paragraphs, ir.OneLine(text))
		if len(code[text]) > 0 {
			paragraphs = append(paragraphs, Indent(joinCode(code[text])))
		}
	}
	return paragraphs
}

// placeBefore gives the index in texts at which a sentence goes before the later ones of its own remedy, which other findings
// may share.
func placeBefore(texts []string, later []Fix) int {
	for i, text := range texts {
		if slices.ContainsFunc(later, func(fix Fix) bool { return fix.Text == text }) {
			return i
		}
	}
	return len(texts)
}

// DependsOn starts the HCL of a remedy that adds a dependency.
const DependsOn = "depends_on = ["

// joinCode makes one of several depends_on lists, or recopy maps, since a block takes an argument only once.
func joinCode(pieces []string) string {
	joined := strings.Join(pieces, "\n")
	switch {
	case strings.HasPrefix(joined, DependsOn):
		return strings.ReplaceAll(joined, "]\n"+DependsOn, ", ")
	case strings.HasPrefix(joined, recopyMap):
		return strings.ReplaceAll(joined, " }\n"+recopyMap, ", ")
	default:
		return joined
	}
}

const codeIndent = "    "

// Indent sets code off in a message.
func Indent(code string) string {
	return codeIndent + strings.ReplaceAll(printableCode(code), "\n", "\n"+codeIndent)
}
