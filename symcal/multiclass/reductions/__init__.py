"""Problems that another problem answers."""
