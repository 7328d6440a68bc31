class Device:
    def memory_stats(self):
        return None
