from gui.panels.panel import Panel


class OutsidePanel(Panel):
    def __init__(self, workspace, studies):
        super().__init__(workspace, "Model trained elsewhere")

    def open_predictions(self): ...
    def open_logs(self): ...
    def type_errors(self): ...
