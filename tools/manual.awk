# SPDX-License-Identifier: GPL-2.0
# Turns a command's page in docs/ into its man page, or into the help texts of tt.c:
#
#	awk -v to=man -v version=1.1.0 -f manual.awk ../docs/tt.md
#	awk -v to=help -f manual.awk ../docs/tt.md
#
# The help of "tt VERB" is what stands between the heading of that name and the next heading.
# This is POSIX awk, and knows only the Markdown that those pages use.

# gsub() would do, but awks disagree about backslashes in its replacement.
function replace(text, old, new,	at, done) {
	while ((at = index(text, old))) {
		done = done substr(text, 1, at - 1) new
		text = substr(text, at + length(old))
	}
	return done text
}

function roff(text) {
	text = replace(replace(replace(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq")
	return "\\&" replace(replace(text, "^", "\\(ha"), "~", "\\(ti")
}

# A link becomes its words, and the name of its page. Code is bold in a man page, and stays on
# one line in a help text.
function markup(text,	part, count, i) {
	while (match(text, /\[[^]]*\]\([^)]*\)/)) {
		split(substr(text, RSTART + 1, RLENGTH - 2), part, /\]\(|#/)
		text = substr(text, 1, RSTART - 1) part[1] (part[2] == "" ? "" : " (" part[2] ")") \
		       substr(text, RSTART + RLENGTH)
	}
	count = split(to == "man" ? roff(text) : text, part, "`")
	text = ""
	for (i = 1; i <= count; i++)
		if (i % 2)
			text = text replace(part[i], "*", "")
		else
			text = text (to == "man" ? "\\fB" part[i] "\\fR" : replace(part[i], " ", "\002"))
	return text
}

function help(line) {
	line = replace(line, "\002", " ")
	if (topic)
		printf " \\\n\t\"%s\\n\"", replace(replace(line, "\\", "\\\\"), "\"", "\\\"")
}

# Fill lines of 80 columns. The first begins with @line, and the text stands at column @indent.
function fill(line, indent, text,	word, count, i) {
	count = split(text, word, " ")
	for (i = 1; i <= count; i++) {
		if (length(line) >= (i == 1 ? indent + !indent : 80 - length(word[i]))) {
			help(line)
			line = ""
		}
		while (length(line) < indent)
			line = line " "
		line = line (length(line) > indent ? " " : "") word[i]
	}
	help(line)
}

function end_paragraph() {
	if (paragraph != "" && to == "man")
		print (sub(/^- /, "", paragraph) ? ".IP \\(bu 2" : ".PP") "\n" markup(paragraph)
	else if (paragraph != "")
		fill("", 0, markup(paragraph))
	paragraph = ""
}

/^```/ {
	code = !code
	if (to == "man")
		print (code ? ".PP\n.RS 4\n.nf" : ".fi\n.RE" (listings++ ? "" : "\n.SH DESCRIPTION"))
	next
}

code {
	if (to == "man")
		print roff($0)
	else
		help((begun++ ? "  " : "Usage: ") $0)
	next
}

/^#/ {
	end_paragraph()
	title = substr($0, length($1) + 2)
	name = title
	sub(/:.*/, "", name)
	topic = to == "help" && name ~ /^tt( [a-z]+)?$/
	begun = blank = 0
	if (topic)
		printf "\n#define HELP_%s", toupper(replace(name, " ", "_"))
	else if (to == "man" && NR == 1)
		print ".TH " toupper(name) " 1 \"\" \"timetrace " version "\" \"User Commands\"\n" \
		      ".ad l\n.nh\n.SH NAME\n" replace(title, ":", " \\-") "\n.SH SYNOPSIS"
	else if (to == "man")
		print ($1 == "##" ? ".SH " : ".SS ") markup(title)
	next
}

/^$/ {
	end_paragraph()
	blank = begun
	rows = 0
	next
}

blank {
	help("")
	blank = 0
}

# A row of a table becomes its first cell, with the second indented behind it.
/^\|/ {
	count = split(replace($0, "\\|", "\001"), cell, / *\| */)
	if (++rows <= 2)
		next
	if (count != 4) {
		print FILENAME ":" NR ": a table must have two columns" | "cat >&2"
		exit 1
	}
	tag = replace(markup(cell[2]), "\001", "|")
	text = replace(markup(cell[3]), "\001", "|")
	if (to == "man")
		print ".TP\n" tag "\n" text
	else
		fill("  " tag, 26, text)
	next
}

/^- / {
	end_paragraph()
}

{
	sub(/^ +/, "")
	paragraph = paragraph (paragraph == "" ? "" : " ") $0
}

END {
	end_paragraph()
	if (to == "man")
		print ".SH SEE ALSO\n" markup("`tt`(1), `ttmerge`(1), `ttreport`(1), and the pages " \
					      "in timetrace's docs/, beginning with `cookbook.md`.")
	else
		print ""
}
