"""The SWellEx-96 experiment off San Diego: fetching and converting its recordings, and a stand-in for them."""
