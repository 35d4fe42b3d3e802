"""The Uglifier: campaigns, the editor's server side, and replay."""
