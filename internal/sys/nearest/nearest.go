// Package nearest finds the word that someone may have meant.
package nearest

import "strings"

// maxLength is where a word is cut, which keeps the work small. No name of ours is as long.
const maxLength = 64

// Word returns the candidate most like word, the earliest among equals, and whether it is like enough to be a slip.
func Word(word string, candidates []string) (best string, slip bool) {
	word = strings.ToLower(word[:min(len(word), maxLength)])
	least := maxLength + 1
	for _, candidate := range candidates {
		edits := distance(word, candidate)
		if len(word) > 1 && strings.HasPrefix(candidate, word) {
			edits = min(edits, 1) // An abbreviation is one slip, however much it leaves out.
		}
		if edits < least {
			best, least = candidate, edits
		}
	}
	return best, least <= max(1, len(word)/3)
}

// distance counts the insertions, deletions, changes and swaps of neighbours that turn a into b.
func distance(a, b string) int {
	edits := make([][]int, len(a)+1) // edits[i][j] is for a[:i] and b[:j]
	for i := range edits {
		edits[i] = make([]int, len(b)+1)
		for j := range edits[i] {
			switch {
			case i == 0 || j == 0:
				edits[i][j] = i + j
			case a[i-1] == b[j-1]:
				edits[i][j] = edits[i-1][j-1]
			default:
				edits[i][j] = 1 + min(edits[i-1][j], edits[i][j-1], edits[i-1][j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					edits[i][j] = min(edits[i][j], 1+edits[i-2][j-2])
				}
			}
		}
	}
	return edits[len(a)][len(b)]
}
