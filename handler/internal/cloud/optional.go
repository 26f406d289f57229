package cloud

// Optional is a parameter that is left out of a call if it is empty.
func Optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
