package report

import "html"

func (r *Report) html() (string, error) {
	return "<!doctype html>\n<meta charset=\"utf-8\">\n<title>Rehearsal</title>\n<pre>" + html.EscapeString(r.text()) + "</pre>\n", nil
}
