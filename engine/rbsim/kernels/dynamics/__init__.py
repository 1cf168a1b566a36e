"""The recursive algorithms of trees of rigid bodies."""
