// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package router

import (
	"encoding/hex"
	"net"
	"net/http"
	"strings"
	"unicode"
	"unicode/utf8"
)

// hostnameOf returns a Host header or a server name in the form that routes have: in lower case, with no port and no dot
// at its end.
func hostnameOf(authority string) string {
	if strings.Contains(authority, ":") {
		host, _, err := net.SplitHostPort(authority)
		if err != nil {
			host, _, _ = strings.Cut(authority, ":") // As a lenient backend would read it.
		}
		authority = host
	}
	return strings.ToLower(strings.TrimRight(authority, "."))
}

// rawPath returns the path of a request as the client spelt it.
func rawPath(r *http.Request) string {
	if !strings.HasPrefix(r.RequestURI, "/") { // An absolute URL, or no path at all.
		if r.URL.Path == "" && r.URL.Host != "" && r.Method != http.MethodConnect {
			return "/"
		}
		return r.URL.EscapedPath()
	}
	path, _, _ := strings.Cut(r.RequestURI, "?")
	return path
}

// unescape decodes the escapes in a path, except those of the bytes in keep, which it puts in upper case.
func unescape(path, keep string) string {
	if !strings.Contains(path, "%") {
		return path
	}
	out := make([]byte, 0, len(path))
	for i := 0; i < len(path); i++ {
		var decoded [1]byte
		if path[i] != '%' || i+2 >= len(path) {
			out = append(out, path[i])
		} else if _, err := hex.Decode(decoded[:], []byte(path[i+1:i+3])); err != nil {
			out = append(out, path[i])
		} else if i += 2; strings.IndexByte(keep, decoded[0]) >= 0 {
			out = append(out, strings.ToUpper(path[i-2:i+1])...)
		} else {
			out = append(out, decoded[0])
		}
	}
	return string(out)
}

// canonical returns the form in which paths are matched. It is decoded, except that an encoded slash does not become a
// separator, and an encoded percent sign does not begin an escape.
func canonical(path string) string { return unescape(path, "/%") }

// escape makes text fit for the path of a URL. It leaves the escapes that text has.
func escape(text string) string {
	var out strings.Builder
	for i := range len(text) {
		if c := text[i]; c > ' ' && c < unicode.MaxASCII && !strings.ContainsRune("\"#<>?\\^`{|}", rune(c)) {
			out.WriteByte(c)
		} else {
			out.WriteString("%" + strings.ToUpper(hex.EncodeToString([]byte{c})))
		}
	}
	return out.String()
}

// looseReadings returns how the most lenient of backends would read a canonical path. It reports the path as ambiguous if
// a backend could take it to lead somewhere that those readings do not show.
func looseReadings(path string) (readings []string, ambiguous bool) {
	reading, ambiguous := loosen(path)
	// A backend that decodes before it parses ends the path at either of these.
	if end := strings.IndexAny(reading, "?#"); end >= 0 {
		shorter, alsoAmbiguous := loosen(reading[:end])
		return []string{reading, shorter}, ambiguous || alsoAmbiguous
	}
	return []string{reading}, ambiguous
}

// maxDecodings is more layers of encoding than a path has for any honest reason.
const maxDecodings = 4

// loosen returns a path decoded as often as it can be, in lower case, with backslashes as slashes, and with no empty
// segments, no ;parameters, and no dots or spaces at the end of a segment. A dot segment makes it ambiguous.
func loosen(path string) (reading string, ambiguous bool) {
	if isPlain(path) {
		return path, false
	}
	decoded := path
	for range maxDecodings {
		decoded = unescape(decoded, "")
	}
	decoded = strings.ReplaceAll(decoded, `\`, "/")
	// With these, it matters whether a backend cuts the parameters off before or after it decodes.
	mixed := strings.Contains(decoded, ";") && (strings.Count(decoded, "/") != strings.Count(path, "/") || strings.ContainsAny(decoded, "?#"))
	ambiguous = mixed || decoded != unescape(decoded, "") || !utf8.ValidString(decoded) || strings.ContainsFunc(decoded, unicode.IsControl)

	var out strings.Builder
	for segment := range strings.SplitSeq(decoded, "/") {
		segment, _, _ = strings.Cut(segment, ";")
		if name := strings.TrimRight(segment, ". "); name != "" {
			out.WriteString("/" + strings.ToLower(strings.ToUpper(name)))
		} else if strings.Contains(segment, ".") {
			ambiguous = true
		}
	}
	return out.String(), ambiguous
}

// isPlain reports whether loosen would leave a path as it is, as it does most.
func isPlain(path string) bool {
	for i := range len(path) {
		switch c := path[i]; {
		case 'a' <= c && c <= 'z', '0' <= c && c <= '9', c == '-', c == '_':
		case c != '/' && c != '.', i+1 == len(path), path[i+1] == '/':
			return false
		}
	}
	return true
}
